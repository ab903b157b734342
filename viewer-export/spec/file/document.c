#include "viewer-export/spec/file/document.h"

#include <errno.h>
#include <stdio.h>
#include <yaml.h>

GQuark spec_error_quark(void) { return g_quark_from_static_string("partrace-spec-error"); }

static G_GNUC_PRINTF(4, 0) void fail_at(const struct spec_node *node, guint column, GError **error,
                                        const char *format, va_list arguments) {
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  g_set_error(error, SPEC_ERROR, 0, "%s:%u:%u: %s", node->path, node->line, column, cause);
}

bool spec_fail(const struct spec_node *node, GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at(node, node->column, error, format, arguments);
  va_end(arguments);
  return false;
}

bool spec_fail_inside(const struct spec_node *node, size_t offset, GError **error, const char *format, ...) {
  guint column =
      node->is_verbatim ? node->text_column + (guint)g_utf8_strlen(node->text, (gssize)offset) : node->column;
  va_list arguments;
  va_start(arguments, format);
  fail_at(node, column, error, format, arguments);
  va_end(arguments);
  return false;
}

void spec_add_hint(GError **error, const char *format, ...) {
  if (!error)
    return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *hint = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *message = (*error)->message;
  (*error)->message = g_strconcat(message, hint, NULL);
}

struct builder {
  struct spec_document *document;
  GPtrArray *open;     // of struct spec_node: the lists and maps that have not ended
  GPtrArray *anchors;  // of their names, or null
  GHashTable *aliases; // the nodes that have ended, by anchor
  guint node_count;
  GError **error;
};

static void free_node(void *item) {
  struct spec_node *node = item;
  g_free((char *)node->text);
  g_ptr_array_unref(node->items);
  g_ptr_array_unref(node->keys);
  g_free(node);
}

static struct spec_node place_of(const struct builder *builder, yaml_mark_t mark) {
  return (struct spec_node){
      .path = builder->document->path, .line = (guint)mark.line + 1, .column = (guint)mark.column + 1};
}

static struct spec_node *make_node(struct builder *builder, enum spec_shape shape, yaml_mark_t mark,
                                   const char *text) {
  struct spec_node *node = g_new(struct spec_node, 1);
  *node = place_of(builder, mark);
  node->shape = shape;
  node->text = g_strdup(text);
  node->items = g_ptr_array_new();
  node->keys = g_ptr_array_new();
  node->node_count = node->depth = 1;
  g_ptr_array_add(builder->document->nodes, node);
  return node;
}

static bool stay_within_limits(struct builder *builder, const struct spec_node *node, yaml_mark_t mark) {
  struct spec_node place = place_of(builder, mark);
  builder->node_count += node->node_count;
  if (builder->open->len + node->depth > SPEC_MAX_DEPTH)
    return spec_fail(&place, builder->error, "this nests more than %d deep", SPEC_MAX_DEPTH);
  return builder->node_count <= SPEC_MAX_NODES ||
         spec_fail(&place, builder->error, "the file has more than %d keys and values", SPEC_MAX_NODES);
}

static bool attach(struct builder *builder, struct spec_node *node, const char *anchor) {
  if (anchor)
    g_hash_table_insert(builder->aliases, g_strdup(anchor), node);
  if (!builder->open->len) {
    // A last `---` with nothing after it is harmless.
    if (builder->document->root)
      return node->shape == SPEC_NOTHING ||
             spec_fail(node, builder->error, "a second YAML document begins here; a spec file has one");
    builder->document->root = node;
    return true;
  }
  struct spec_node *parent = builder->open->pdata[builder->open->len - 1];
  bool is_key = parent->shape == SPEC_MAP && parent->keys->len == parent->items->len;
  if (is_key && node->shape != SPEC_TEXT)
    return spec_fail(node, builder->error, "expected a name before the colon");
  g_ptr_array_add(is_key ? parent->keys : parent->items, node);
  parent->node_count += node->node_count;
  parent->depth = MAX(parent->depth, node->depth + 1);
  return true;
}

static bool add_text(struct builder *builder, const yaml_event_t *event) {
  const char *text = (const char *)event->data.scalar.value;
  bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  bool is_nothing = is_plain && (!*text || g_str_equal(text, "~"));
  struct spec_node *node =
      make_node(builder, is_nothing ? SPEC_NOTHING : SPEC_TEXT, event->start_mark, is_nothing ? "" : text);
  if (!g_utf8_validate_len(text, event->data.scalar.length, NULL))
    return spec_fail(node, builder->error, "this text holds a NUL, or is not Unicode");
  size_t quotes = is_plain ? 0 : 2;
  node->is_verbatim = event->start_mark.line == event->end_mark.line &&
                      event->end_mark.column - event->start_mark.column == g_utf8_strlen(text, -1) + quotes;
  node->text_column = node->column + !is_plain;
  return stay_within_limits(builder, node, event->start_mark) &&
         attach(builder, node, (const char *)event->data.scalar.anchor);
}

static bool add_alias(struct builder *builder, const yaml_event_t *event) {
  const char *name = (const char *)event->data.alias.anchor;
  struct spec_node *node = g_hash_table_lookup(builder->aliases, name);
  struct spec_node place = place_of(builder, event->start_mark);
  if (!node)
    return spec_fail(&place, builder->error,
                     "no anchor &%s comes before this alias; put a text that begins with * in quotes", name);
  return stay_within_limits(builder, node, event->start_mark) && attach(builder, node, NULL);
}

static bool begin_collection(struct builder *builder, enum spec_shape shape, yaml_mark_t mark,
                             const yaml_char_t *anchor) {
  struct spec_node *node = make_node(builder, shape, mark, "");
  bool fits = stay_within_limits(builder, node, mark);
  g_ptr_array_add(builder->open, node);
  g_ptr_array_add(builder->anchors, g_strdup((const char *)anchor));
  return fits;
}

static bool end_collection(struct builder *builder) {
  struct spec_node *node = g_ptr_array_steal_index(builder->open, builder->open->len - 1);
  g_autofree char *anchor = g_ptr_array_steal_index(builder->anchors, builder->anchors->len - 1);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < node->keys->len; i++) {
    struct spec_node *key = node->keys->pdata[i];
    const struct spec_node *earlier = g_hash_table_lookup(seen, key->text);
    if (earlier)
      return spec_fail(key, builder->error, "'%s' is given twice; the first is in line %u", key->text,
                       earlier->line);
    g_hash_table_insert(seen, (char *)key->text, key);
  }
  return attach(builder, node, anchor);
}

static bool take_event(struct builder *builder, const yaml_event_t *event) {
  switch (event->type) {
  case YAML_SCALAR_EVENT:
    return add_text(builder, event);
  case YAML_ALIAS_EVENT:
    return add_alias(builder, event);
  case YAML_SEQUENCE_START_EVENT:
    return begin_collection(builder, SPEC_LIST, event->start_mark, event->data.sequence_start.anchor);
  case YAML_MAPPING_START_EVENT:
    return begin_collection(builder, SPEC_MAP, event->start_mark, event->data.mapping_start.anchor);
  case YAML_SEQUENCE_END_EVENT:
  case YAML_MAPPING_END_EVENT:
    return end_collection(builder);
  default:
    return true;
  }
}

// libyaml tells a wrong encoding only by its offset.
static yaml_mark_t mark_at(const char *source, size_t offset) {
  yaml_mark_t mark = {0};
  for (size_t i = 0; i < offset; i++) {
    mark.line += source[i] == '\n';
    mark.column = source[i] == '\n' ? 0 : mark.column + 1;
  }
  return mark;
}

// Whether a value on the line has a sign that means one thing to YAML, and another in a pattern or condition.
static bool has_signs(const char *source, size_t size, size_t line) {
  g_autofree char *text = g_strndup(source, size);
  g_auto(GStrv) lines = g_strsplit(text, "\n", (int)line + 2);
  const char *colon = line < g_strv_length(lines) ? strchr(lines[line], ':') : NULL;
  return colon && strpbrk(colon + 1, "{[*&|:'\"");
}

static bool fail_to_parse(const struct builder *builder, const yaml_parser_t *parser) {
  gsize size = 0;
  const char *source = g_bytes_get_data(builder->document->source, &size);
  bool is_encoding = parser->error == YAML_READER_ERROR;
  struct spec_node place = place_of(builder, is_encoding ? mark_at(source, MIN(size, parser->problem_offset))
                                                         : parser->problem_mark);
  const char *problem = parser->problem ? parser->problem : "out of memory";
  if (is_encoding)
    return spec_fail(&place, builder->error, "%s; save the file as UTF-8 text", problem);
  if (parser->buffer.pointer && *parser->buffer.pointer == '\t')
    return spec_fail(&place, builder->error, "a tab stands here; YAML indents with spaces");
  spec_fail(&place, builder->error, "%s", problem);
  if (parser->context)
    spec_add_hint(builder->error, ", %s from line %zu", parser->context, parser->context_mark.line + 1);
  if (has_signs(source, size, parser->problem_mark.line))
    spec_add_hint(builder->error, "; if YAML has misread a pattern or condition, put all of it in quotes");
  return false;
}

static bool build(struct builder *builder) {
  gsize size = 0;
  const unsigned char *source = g_bytes_get_data(builder->document->source, &size);
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, source ? source : (const unsigned char *)"", size);
  bool is_sound = true;
  for (bool has_ended = false; is_sound && !has_ended;) {
    yaml_event_t event;
    is_sound =
        yaml_parser_parse(&parser, &event) ? take_event(builder, &event) : fail_to_parse(builder, &parser);
    has_ended = event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
  if (!builder->document->root)
    builder->document->root = make_node(builder, SPEC_NOTHING, (yaml_mark_t){0}, "");
  return is_sound;
}

struct spec_document *spec_parse(const char *path, const char *source, size_t size, GError **error) {
  if (size > SPEC_MAX_SIZE) {
    spec_fail(&(struct spec_node){.path = path, .line = 1, .column = 1}, error,
              "a spec file may have at most %d MiB", SPEC_MAX_SIZE >> 20);
    return NULL;
  }
  struct spec_document *document = g_new(struct spec_document, 1);
  *document = (struct spec_document){g_strdup(path), g_bytes_new(source, size),
                                     .nodes = g_ptr_array_new_with_free_func(free_node)};
  g_autoptr(GPtrArray) open = g_ptr_array_new();
  g_autoptr(GPtrArray) anchors = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  if (!build(&(struct builder){document, open, anchors, aliases, .error = error}))
    g_clear_pointer(&document, spec_free);
  return document;
}

struct spec_document *spec_load(const char *path, GError **error) {
  char *source = g_malloc(SPEC_MAX_SIZE + 1);
  FILE *file = fopen(path, "re");
  size_t size = file ? fread(source, 1, SPEC_MAX_SIZE + 1, file) : 0;
  int cause = !file || ferror(file) ? errno : 0;
  if (file)
    (void)fclose(file);
  if (cause)
    g_set_error(error, SPEC_ERROR, 0, "cannot read %s: %s", path, g_strerror(cause));
  struct spec_document *document = cause ? NULL : spec_parse(path, source, size, error);
  g_free(source);
  return document;
}

void spec_free(struct spec_document *document) {
  g_ptr_array_unref(document->nodes);
  g_bytes_unref(document->source);
  g_free(document->path);
  g_free(document);
}
