#include "viewer-export/spec/file/pattern.h"

#include "viewer-export/spec/file/nodes.h"

struct parser {
  struct pattern *pattern;
  const char *what;
  const char *const *names;
  const char *next;
  guint depth;
  GError **error;
};

static size_t offset_of(const struct parser *parser, const char *place) {
  return (size_t)(place - parser->pattern->node->text);
}

static void *fail(const struct parser *parser, const char *place, const char *message) {
  spec_fail_inside(parser->pattern->node, offset_of(parser, place), parser->error, "%s", message);
  return NULL;
}

static void *fail_expecting(const struct parser *parser, const char *expected) {
  const char *next = parser->next;
  g_autofree char *message = *next ? g_strdup_printf("expected %s, but here is '%.*s'", expected,
                                                     (int)(g_utf8_next_char(next) - next), next)
                                   : g_strdup_printf("expected %s, but the pattern ends", expected);
  return fail(parser, next, message);
}

// Text that was copied from a page may have any of Unicode's.
static bool is_space(const char *text) { return g_unichar_isspace(g_utf8_get_char(text)); }

// Skips spaces and comments.
static char peek(struct parser *parser) {
  while (is_space(parser->next) || *parser->next == '#')
    parser->next =
        *parser->next == '#' ? parser->next + strcspn(parser->next, "\n") : g_utf8_next_char(parser->next);
  return *parser->next;
}

static bool take(struct parser *parser, const char *token) {
  peek(parser);
  bool is_next = strncmp(parser->next, token, strlen(token)) == 0;
  parser->next += is_next ? strlen(token) : 0;
  return is_next;
}

static bool is_in_word(const char *text) {
  return g_ascii_isalnum(*text) || ((guchar)*text > 127 && !is_space(text)) ||
         (*text && strchr("_.:/", *text)) || (*text == '-' && text[1] != '>');
}

static char *read_word(struct parser *parser, const char *expected) {
  char first = peek(parser);
  const char *start = parser->next;
  if (first == '"' || first == '\'') {
    const char *end = strchr(start + 1, first);
    if (!end)
      return fail(parser, start, "this quote is never closed");
    parser->next = end + 1;
    return g_strndup(start + 1, (size_t)(end - start - 1));
  }
  while (is_in_word(parser->next))
    parser->next = g_utf8_next_char(parser->next);
  return parser->next > start ? g_strndup(start, (size_t)(parser->next - start))
                              : fail_expecting(parser, expected);
}

static struct pattern_part *make_part(struct parser *parser, enum pattern_kind kind) {
  if (parser->pattern->parts->len == PATTERN_MAX_PARTS)
    return fail(parser, parser->next, "a pattern may have at most 4096 parts");
  struct pattern_part *part = g_new(struct pattern_part, 1);
  *part = (struct pattern_part){kind, g_ptr_array_new(), .first_event = parser->pattern->events->len};
  g_ptr_array_add(parser->pattern->parts, part);
  return part;
}

// Adds `part` to `*whole`, which is made when a second part comes. Null parts stand for failure.
static bool join(struct parser *parser, enum pattern_kind kind, struct pattern_part **whole, guint count,
                 struct pattern_part *part) {
  if (part && count == 1) {
    struct pattern_part *first = *whole;
    *whole = make_part(parser, kind);
    if (!*whole)
      return false;
    (*whole)->first_event = first->first_event;
    g_ptr_array_add((*whole)->parts, first);
  }
  if (part && count) {
    g_ptr_array_add((*whole)->parts, part);
    (*whole)->end_event = part->end_event;
  } else {
    *whole = part;
  }
  return part;
}

static bool read_peer(struct parser *parser, struct pattern_part *event) {
  if (take(parser, "*")) {
    event->peer = NULL;
  } else {
    event->peer_offset = offset_of(parser, parser->next);
    event->peer = read_word(parser, "a neighbour, a role or a rank");
    if (!event->peer)
      return false;
    bool is_any = g_str_equal(event->peer, "any");
    if (peek(parser) != ')' && (is_any || g_strv_contains(SPEC_WORDS("each", "all", "every"), event->peer))) {
      event->reach = is_any ? PATTERN_ANY_PEER : PATTERN_EACH_PEER;
      event->peer_offset = offset_of(parser, parser->next);
      g_free(event->peer);
      event->peer = read_word(parser, "a neighbour or a role");
      if (!event->peer)
        return false;
    } else if (is_any) {
      g_clear_pointer(&event->peer, g_free);
    }
  }
  return take(parser, ")") || fail_expecting(parser, "')' after the one peer");
}

static struct pattern_part *read_event(struct parser *parser) {
  size_t offset = offset_of(parser, parser->next);
  g_autofree char *expected = g_strdup_printf("an %s or '('", parser->what);
  g_autofree char *word = read_word(parser, expected);
  struct pattern_part *event = word ? make_part(parser, PATTERN_EVENT) : NULL;
  if (!event)
    return NULL;
  while (parser->names[event->name] && !g_str_equal(parser->names[event->name], word))
    event->name++;
  if (!parser->names[event->name]) {
    spec_fail_unknown(parser->pattern->node, offset, parser->what, word, parser->names, parser->error);
    g_autofree char *before = g_strndup(parser->pattern->node->text, offset);
    if (g_ascii_isdigit(*word) && !g_str_has_suffix(before, "("))
      spec_add_hint(parser->error, ". A count goes in braces, like a{3}");
    else if (*parser->next == ')' && g_str_has_suffix(before, " ("))
      spec_add_hint(parser->error, ". A peer follows its event with no space, like a(%.200s)", word);
    return NULL;
  }
  g_ptr_array_add(parser->pattern->events, event);
  event->end_event = event->first_event + 1;
  return *parser->next != '(' || (take(parser, "(") && read_peer(parser, event)) ? event : NULL;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the brackets, which are limited
static struct pattern_part *read_choice(struct parser *parser);
static struct pattern_part *read_repeat(struct parser *parser);

static struct pattern_part *read_set(struct parser *parser) {
  struct pattern_part *set = NULL;
  for (guint count = 0; !count || (peek(parser) && peek(parser) != '}'); count++) {
    if (!join(parser, PATTERN_ANY_ORDER, &set, count, read_repeat(parser)))
      return NULL;
    take(parser, ",");
  }
  return set;
}

static struct pattern_part *read_item(struct parser *parser) {
  char bracket = peek(parser);
  if (bracket != '(' && bracket != '{')
    return read_event(parser);
  const char *start = parser->next++;
  if (++parser->depth > PATTERN_MAX_DEPTH)
    return fail(parser, start, "a pattern may nest at most 32 levels deep");
  struct pattern_part *item = bracket == '(' ? read_choice(parser) : read_set(parser);
  parser->depth--;
  if (!item || take(parser, bracket == '(' ? ")" : "}"))
    return item;
  return peek(parser) ? fail_expecting(parser, "')'") : fail(parser, start, "this bracket is never closed");
}

static bool read_number(struct parser *parser, guint *number) {
  if (!g_ascii_isdigit(peek(parser)))
    return true;
  const char *start = parser->next;
  guint64 value = g_ascii_strtoull(start, (char **)&parser->next, 10);
  *number = (guint)value;
  return value <= PATTERN_MAX_COUNT || fail(parser, start, "a count may be at most 1000000000");
}

static bool read_counts(struct parser *parser, struct pattern_part *repeat) {
  const char *start = parser->next++;
  if (*start != '{') {
    repeat->least = *start == '+';
    repeat->most = *start == '?' ? 1 : PATTERN_UNBOUNDED;
    return true;
  }
  if (!read_number(parser, &repeat->least))
    return false;
  repeat->most = repeat->least;
  if (take(parser, ",") || take(parser, "..") || take(parser, "-")) {
    repeat->most = PATTERN_UNBOUNDED;
    if (!read_number(parser, &repeat->most))
      return false;
  }
  if (!take(parser, "}"))
    return fail_expecting(parser, "'}' to end a count like {3} or {2,4}");
  return repeat->least <= repeat->most || fail(parser, start, "the least count is above the greatest");
}

static bool is_at_counts(struct parser *parser) {
  char next = peek(parser);
  if (next != '{')
    return next && strchr("*+?", next);
  char inside = parser->next[1 + strspn(parser->next + 1, " ")];
  return g_ascii_isdigit(inside) || inside == ',';
}

static struct pattern_part *read_repeat(struct parser *parser) {
  enum { MOST_COUNTS = 3 };
  struct pattern_part *item = read_item(parser);
  for (guint count = 0; item && is_at_counts(parser); count++) {
    if (count == MOST_COUNTS)
      return fail(parser, parser->next, "too many counts follow each other");
    struct pattern_part *repeat = make_part(parser, PATTERN_REPEAT);
    if (!repeat || !read_counts(parser, repeat))
      return NULL;
    if (item->kind == PATTERN_EVENT && item->reach == PATTERN_AS_NAMED && repeat->most > 1)
      item->reach = PATTERN_ANY_PEER;
    repeat->first_event = item->first_event;
    repeat->end_event = item->end_event;
    g_ptr_array_add(repeat->parts, item);
    item = repeat;
  }
  return item;
}

static struct pattern_part *read_group(struct parser *parser) {
  struct pattern_part *group = NULL;
  for (guint count = 0; !count || take(parser, "&"); count++)
    if (!join(parser, PATTERN_ANY_ORDER, &group, count, read_repeat(parser)))
      return NULL;
  return group;
}

static bool continues_sequence(struct parser *parser) {
  return take(parser, ",") || take(parser, ";") || take(parser, "->") || !strchr("|)}", peek(parser));
}

static struct pattern_part *read_sequence(struct parser *parser) {
  struct pattern_part *sequence = NULL;
  for (guint count = 0; !count || continues_sequence(parser); count++)
    if (!join(parser, PATTERN_SEQUENCE, &sequence, count, read_group(parser)))
      return NULL;
  return sequence;
}

static struct pattern_part *read_choice(struct parser *parser) {
  struct pattern_part *choice = NULL;
  for (guint count = 0; !count || take(parser, "|"); count++)
    if (!join(parser, PATTERN_CHOICE, &choice, count, read_sequence(parser)))
      return NULL;
  return choice;
}

static guint64 weigh(const struct pattern_part *repeat) {
  return repeat
             ? (guint64)(repeat->most == PATTERN_UNBOUNDED) << 32 | (repeat->end_event - repeat->first_event)
             : 0;
}

static const struct pattern_part *find_main_loop(const struct pattern_part *part) {
  if (part->kind == PATTERN_REPEAT && part->most > 1)
    return part;
  const struct pattern_part *best = NULL;
  for (guint i = 0; i < part->parts->len; i++) {
    const struct pattern_part *found = find_main_loop(part->parts->pdata[i]);
    best = weigh(found) > weigh(best) ? found : best;
  }
  return best;
}
// NOLINTEND(misc-no-recursion)

static void free_part(void *data) {
  struct pattern_part *part = data;
  g_ptr_array_unref(part->parts);
  g_free(part->peer);
  g_free(part);
}

struct pattern *pattern_parse(const struct spec_node *node, const char *what, const char *const *names,
                              GError **error) {
  if (node->shape == SPEC_MAP || node->shape == SPEC_LIST) {
    spec_fail(node, error, "a pattern is one text; put it in quotes if it begins with a bracket");
    return NULL;
  }
  struct pattern *pattern = g_new(struct pattern, 1);
  *pattern = (struct pattern){node, .events = g_ptr_array_new(), g_ptr_array_new_with_free_func(free_part)};
  struct parser parser = {pattern, what, names, node->text, .error = error};
  pattern->root = read_choice(&parser);
  if (pattern->root && peek(&parser))
    pattern->root = fail(&parser, parser.next, "this bracket closes nothing");
  if (pattern->root)
    pattern->main_loop = find_main_loop(pattern->root);
  else
    g_clear_pointer(&pattern, pattern_free);
  return pattern;
}

void pattern_free(struct pattern *pattern) {
  g_ptr_array_unref(pattern->events);
  g_ptr_array_unref(pattern->parts);
  g_free(pattern);
}
