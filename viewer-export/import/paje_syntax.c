#include "viewer-export/import/paje_syntax.h"

#include <string.h>

#define NEEDS(field) (1U << PAJE_##field)
#define NEEDS_PLACE (NEEDS(Time) | NEEDS(Type) | NEEDS(Container))

enum { MAX_FIELDS = 64 };

static const struct {
  const char *name;
  unsigned needs;
} kinds[] = {
#define RECORD(name, needs) {"Paje" #name, needs},
    PAJE_RECORDS
#undef RECORD
    {"an unknown record", 0}};

// The first name of each is today's. The format's first version had others.
static const struct {
  const char *name;
  enum paje_field field;
} field_names[] = {
    {"Time", PAJE_Time},
    {"Alias", PAJE_Alias},
    {"Type", PAJE_Type},
    {"Name", PAJE_Name},
    {"Container", PAJE_Container},
    {"StartContainer", PAJE_StartContainer},
    {"EndContainer", PAJE_EndContainer},
    {"Value", PAJE_Value},
    {"Key", PAJE_Key},
    {"ContainerType", PAJE_Type},
    {"EntityType", PAJE_Type},
    {"SourceContainer", PAJE_StartContainer},
    {"DestContainer", PAJE_EndContainer},
    {"SrcFile", PAJE_File},
    {"File", PAJE_File},
    {"FileName", PAJE_File},
    {"SrcLine", PAJE_Line},
    {"Line", PAJE_Line},
    {"LineNumber", PAJE_Line},
    {"SrcFunction", PAJE_Function},
    {"Category", PAJE_Category},
    {"Details", PAJE_Details},
    {"Size", PAJE_Size},
    {"Tag", PAJE_Tag},
    {"MPITAG", PAJE_Tag},
};

struct layout {
  enum paje_kind kind;
  unsigned present;
  size_t count;
  enum paje_field fields[MAX_FIELDS]; // PAJE_FIELDS for one that means nothing to us
};

struct paje_syntax {
  struct lines *lines;
  GHashTable *layouts; // by the record's first word
  struct layout *open;
};

struct paje_syntax *paje_syntax_new(struct lines *lines) {
  struct paje_syntax syntax = {lines,
                               .layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
  return g_memdup2(&syntax, sizeof syntax);
}

void paje_syntax_free(struct paje_syntax *syntax) {
  if (syntax->open)
    lines_fail(syntax->lines, "the file ends before %%EndEventDef");
  g_hash_table_unref(syntax->layouts);
  g_free(syntax);
}

// Cuts off the next word, which may be in quotes. Null at the line's end or a comment.
static char *next_word(const struct paje_syntax *syntax, char **cursor) {
  char *word = *cursor + strspn(*cursor, " \t");
  if (!*word || *word == '#')
    return NULL;
  bool is_quoted = *word == '"';
  word += is_quoted;
  char *end = word + strcspn(word, is_quoted ? "\"" : " \t");
  if (is_quoted && !*end)
    lines_fail(syntax->lines, "a quote is not closed");
  *cursor = end + (*end != '\0');
  *end = '\0';
  return word;
}

static void begin_layout(struct paje_syntax *syntax, const char *name, const char *id) {
  if (syntax->open || !id) {
    lines_fail(syntax->lines, syntax->open ? "the %%EventDef before this one has no %%EndEventDef"
                                           : "%%EventDef needs a name and a number");
  } else if (g_hash_table_contains(syntax->layouts, id)) {
    lines_fail(syntax->lines, "record %s is declared twice", id);
  } else {
    syntax->open = g_new0(struct layout, 1);
    while (syntax->open->kind < PAJE_UNKNOWN && !g_str_equal(kinds[syntax->open->kind].name, name))
      syntax->open->kind++;
    g_hash_table_insert(syntax->layouts, g_strdup(id), syntax->open);
  }
}

static void end_layout(struct paje_syntax *syntax) {
  const struct layout *layout = g_steal_pointer(&syntax->open);
  unsigned missing = kinds[layout->kind].needs & ~layout->present;
  if (missing)
    lines_fail(syntax->lines, "%s needs the field %s", kinds[layout->kind].name,
               field_names[__builtin_ctz(missing)].name);
}

static void add_field(struct layout *layout, const char *name) {
  enum paje_field field = PAJE_FIELDS;
  for (size_t i = 0; i < G_N_ELEMENTS(field_names); i++)
    if (g_ascii_strcasecmp(field_names[i].name, name) == 0 && !(layout->present >> field_names[i].field & 1))
      field = field_names[i].field;
  layout->present |= 1U << field;
  layout->fields[layout->count++] = field;
}

static void read_declaration(struct paje_syntax *syntax, char *cursor) {
  const char *first = next_word(syntax, &cursor);
  const char *second = next_word(syntax, &cursor);
  if (!first)
    return;
  if (g_str_equal(first, "EventDef"))
    begin_layout(syntax, second, next_word(syntax, &cursor));
  else if (!syntax->open)
    lines_fail(syntax->lines, "'%s' stands outside an %%EventDef", first);
  else if (g_str_equal(first, "EndEventDef"))
    end_layout(syntax);
  else if (!second)
    lines_fail(syntax->lines, "the field %s has no type", first);
  else if (syntax->open->count == MAX_FIELDS)
    lines_fail(syntax->lines, "a record has more than %d fields", MAX_FIELDS);
  else
    add_field(syntax->open, first);
}

bool paje_syntax_read(struct paje_syntax *syntax, char *line, struct paje_record *record) {
  if (*line == '%') {
    read_declaration(syntax, line + 1);
    return false;
  }
  const char *id = next_word(syntax, &line);
  if (!id)
    return false;
  const struct layout *layout = g_hash_table_lookup(syntax->layouts, id);
  if (syntax->open || !layout)
    return lines_fail(
        syntax->lines,
        syntax->open ? "record %.40s comes before %%EndEventDef" : "no %%EventDef declares record %.40s", id);
  *record = (struct paje_record){.kind = layout->kind};
  size_t count = 0;
  for (const char *word; (word = next_word(syntax, &line)); count++)
    if (count < layout->count && layout->fields[count] != PAJE_FIELDS)
      record->fields[layout->fields[count]] = word;
  if (count != layout->count)
    return lines_fail(syntax->lines, "%s is declared with %zu fields, and this one has %zu",
                      kinds[layout->kind].name, layout->count, count);
  return !*syntax->lines->error;
}
