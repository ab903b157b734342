#include "viewer-export/spec/file/activities.h"

#include "viewer-export/spec/file/nodes.h"

#define KIND_KEYS "function", "loop", "lines"
static const char *const kind_keys[PARTRACE_PLACE_KINDS] = {KIND_KEYS};

static bool check_text(const struct spec_node *node, GError **error) {
  if (!*node->text || strlen(node->text) > ACTIVITY_MAX_TEXT)
    return spec_fail(node, error, "expected a text of 1 to %d bytes", ACTIVITY_MAX_TEXT);
  for (const char *each = node->text; *each; each++)
    if (g_ascii_iscntrl(*each))
      return spec_fail(node, error, "this must be one line, without tabs or other control characters");
  return true;
}

static guint fetch_line(const GMatchInfo *match, int group) {
  g_autofree char *digits = g_match_info_fetch(match, group);
  return digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : 0;
}

static bool read_lines(struct activity_place *place, GError **error) {
  g_autoptr(GRegex) form =
      g_regex_new("^(?:\\.\\.?/)*(.+?) *: *([1-9][0-9]{0,8})(?: *- *([1-9][0-9]{0,8}))?$", 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  bool is_loop = place->kind == PARTRACE_PLACE_LOOP;
  if (!g_regex_match(form, place->node->text, 0, &match) || (is_loop && fetch_line(match, 3)))
    return spec_fail(place->node, error, "expected %s",
                     is_loop ? "the file and line where the loop begins, like solver.c:88"
                             : "a file and lines, like solver.c:88-97");
  place->first_line = fetch_line(match, 2);
  place->last_line = fetch_line(match, 3) ? fetch_line(match, 3) : place->first_line;
  if (place->last_line < place->first_line)
    return spec_fail(place->node, error, "these lines end before they begin");
  place->pattern = g_match_info_fetch(match, 1);
  return true;
}

static bool add_places(GArray *places, struct activity_place place, const struct spec_node *node,
                       GError **error) {
  g_autoptr(GPtrArray) texts = spec_read_texts(node, kind_keys[place.kind], error);
  for (guint i = 0; texts && i < texts->len; i++) {
    place.node = texts->pdata[i];
    if (places->len == ACTIVITY_MAX_PLACES)
      return spec_fail(place.node, error, "a model may name at most %d places", ACTIVITY_MAX_PLACES);
    if (!check_text(place.node, error))
      return false;
    if (place.kind == PARTRACE_PLACE_FUNCTION)
      place.pattern = g_strdup(place.node->text);
    else if (!read_lines(&place, error))
      return false;
    g_array_append_val(places, place);
  }
  return texts;
}

static bool add_activity(GArray *places, const struct spec_node *name, const struct spec_node *activity,
                         GError **error) {
  struct activity_place place = {.name = name};
  guint earlier_count = places->len;
  if (!check_text(name, error) ||
      !spec_expect_map(activity, "an activity", SPEC_WORDS(KIND_KEYS, "optional"), error) ||
      !spec_read_boolean(spec_get(activity, "optional"), &place.is_optional, error))
    return false;
  for (place.kind = 0; place.kind < PARTRACE_PLACE_KINDS; place.kind++)
    if (!add_places(places, place, spec_get(activity, kind_keys[place.kind]), error))
      return false;
  return places->len > earlier_count ||
         spec_fail(name, error, "activity '%s' needs a function, a loop or lines", name->text);
}

static void clear_place(void *place) { g_free(((struct activity_place *)place)->pattern); }

struct pattern *activities_read_order(const struct spec_document *document, GError **error) {
  const struct spec_node *model = spec_get(document->root, "model");
  const struct spec_node *text = spec_get(model, "order");
  g_autofree const char **names = spec_list_keys(spec_get(model, "activities"));
  struct pattern *order = text ? pattern_parse(text, "activity", names, error) : NULL;
  for (guint i = 0; order && i < order->events->len; i++) {
    const struct pattern_part *activity = order->events->pdata[i];
    if (activity->peer) {
      spec_fail_inside(text, activity->peer_offset, error, "an activity has no peer; put a space before '('");
      g_clear_pointer(&order, pattern_free);
    }
  }
  return order;
}

GArray *activities_read(const struct spec_document *document, GError **error) {
  const struct spec_node *model = spec_get(document->root, "model");
  const struct spec_node *activities = spec_get(model, "activities");
  if (!spec_check_sections(document, error) ||
      !spec_expect_map(model, "the model", SPEC_WORDS("activities", "order"), error) ||
      !spec_expect_map(activities, "`activities`", NULL, error))
    return NULL;
  g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct activity_place));
  g_array_set_clear_func(places, clear_place);
  for (guint i = 0; i < spec_count(activities); i++)
    if (!add_activity(places, activities->keys->pdata[i], activities->items->pdata[i], error))
      return NULL;
  struct pattern *order = activities_read_order(document, error);
  if (!order && spec_get(model, "order"))
    return NULL;
  g_clear_pointer(&order, pattern_free);
  return g_steal_pointer(&places);
}
