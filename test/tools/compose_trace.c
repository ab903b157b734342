// Usage: compose-trace FOLDER < EVENTS
//
// Writes a trace with exact times from lines of "RANK.THREAD TIME KIND FIELD=VALUE...". A site, call or label
// is given by its name, a call as NAME/ROLE, and a track of 0 by leaving it out. Other lines are skipped.
#include "runtime/abi.h"
#include "runtime/log/format.h"
#include "viewer-export/trace/composer.h"

#include <stdio.h>

enum { RANKS = 2 };

static uint64_t define_call(struct composer *composer, const char *text) {
  g_auto(GStrv) parts = g_strsplit(text, "/", 2);
  enum call_role role = 0;
  while (role < ROLE_COUNT - 1 && g_strcmp0(role_names[role], parts[1]) != 0)
    role++;
  return composer_call(composer, parts[0], role);
}

static void set_field(struct composer *composer, const struct field_description *field, const char *text,
                      char *fields) {
  uint64_t number = (uint64_t)g_ascii_strtoll(text, NULL, 0);
  if (field->type == FIELD_SITE)
    number = composer_site(composer, "composed.c", 1, text, PARTRACE_SITE_FUNCTION);
  else if (field->type == FIELD_CALL)
    number = define_call(composer, text);
  else if (g_str_equal(field->name, "label") || g_str_equal(field->name, "track"))
    number = composer_label(composer, text, "user", "");
  if (field->type == FIELD_TEXT)
    *(struct bytes *)(fields + field->offset) = composer_text(text);
  else
    *(uint64_t *)(fields + field->offset) = number;
}

static void add_line(struct composer *const *composers, char **words) {
  char *thread = NULL;
  struct composer *composer = composers[g_ascii_strtoull(words[0], &thread, 10) % RANKS];
  enum event_kind kind = 0;
  while (kind < EVENT_KIND_COUNT && !g_str_equal(event_describe(kind)->name, words[2]))
    kind++;
  const struct event_description *event = event_describe(kind);
  g_assert(event);
  union event_fields fields;
  memset(&fields, 0, sizeof fields);
  for (char **word = words + 3; *word; word++)
    for (const struct field_description *field = event->fields; field != event->fields + event->field_count;
         field++)
      if (g_str_has_prefix(*word, field->name) && (*word)[strlen(field->name)] == '=')
        set_field(composer, field, *word + strlen(field->name) + 1, (char *)&fields);
  composer_add(composer, g_ascii_strtoll(thread + 1, NULL, 10), g_ascii_strtoull(words[1], NULL, 10), kind,
               &fields);
}

int main(int argc, char **argv) {
  GError *error = NULL;
  if (argc != 2 || g_mkdir_with_parents(argv[1], 0777) != 0 || !composer_start_job(argv[1], &error))
    return STATUS_USAGE;
  struct composer *composers[RANKS];
  for (uint64_t rank = 0; rank < RANKS; rank++)
    composers[rank] = composer_open(argv[1], &(struct event_process){rank, .ranks = RANKS}, 0, &error);
  for (char line[BUFSIZ]; fgets(line, sizeof line, stdin);) {
    g_auto(GStrv) words = g_strsplit(g_strstrip(line), " ", 0);
    if (g_ascii_isdigit(*line) && g_strv_length(words) >= 3)
      add_line(composers, words);
  }
  for (size_t rank = 0; rank < RANKS; rank++)
    composer_close(composers[rank]);
  return error != NULL;
}
