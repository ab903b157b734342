#include "viewer-export/spec/draft/draft.h"

void draft_append_text(GString *out, const char *text) {
  if (g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", text, G_REGEX_DOLLAR_ENDONLY, 0) &&
      g_ascii_strcasecmp(text, "null") != 0) {
    g_string_append(out, text);
    return;
  }
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_string_append_c(out, '"');
  for (const char *each = valid; *each; each = g_utf8_next_char(each)) {
    gunichar character = g_utf8_get_char(each);
    if (!g_unichar_isgraph(character) && character != ' ')
      g_string_append_printf(out, "\\U%08x", character);
    else
      g_string_append_unichar(g_string_append(out, strchr("\"\\", *each) ? "\\" : ""), character);
  }
  g_string_append_c(out, '"');
}

// Only threads that use a queue are in its topology, so the others must have nothing of interest.
static bool leaves_out_threads(const struct run *run) {
  for (guint i = 0; i < run->occurrences->len; i++) {
    const struct occurrence *occurrence = run_occurrence(run, i);
    const char *name = run->specification->event_names[occurrence->event];
    if (run_position(run, party_of(occurrence->thread)) < 0 && !g_str_has_suffix(name, "_create") &&
        !g_str_has_suffix(name, "_join"))
      return true;
  }
  return false;
}

static char *complete(const struct trace *trace, const char *events, const char *queues, GString *errors,
                      GError **error) {
  g_autoptr(GString) text = g_string_append(g_string_new(events), queues);
  struct specification *specification =
      specification_read(spec_parse("draft", text->str, text->len, error), error);
  struct run *run =
      specification && specification->events->len ? run_open(specification, trace, error) : NULL;
  bool is_whole = run && !(*queues && leaves_out_threads(run)) && draft_topology(run, text, error) &&
                  draft_message_errors(run, errors, error);
  if (is_whole)
    draft_loops(run, text);
  g_clear_pointer(&run, run_close);
  g_clear_pointer(&specification, specification_free);
  return is_whole ? g_strconcat(text->str, errors->len ? "errors:\n" : "", errors->str, NULL) : NULL;
}

char *draft_write(const struct trace *trace, GError **error) {
  g_autoptr(GString) events =
      g_string_new("# Drafted from one run. Loosen whatever may differ in another good run.\n");
  g_autoptr(GString) queues = g_string_new(NULL);
  g_autoptr(GString) errors = g_string_new(NULL);
  if (!draft_events(trace, events, queues, errors, error))
    return NULL;
  char *text = complete(trace, events->str, queues->str, errors, error);
  return text || *error || !queues->len ? text : complete(trace, events->str, "", errors, error);
}
