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

char *draft_write(const struct trace *trace, GError **error) {
  g_autoptr(GString) text =
      g_string_new("# Drafted from one run. Loosen whatever may differ in another good run.\n");
  g_autoptr(GString) errors = g_string_new(NULL);
  if (!draft_events(trace, text, errors, error))
    return NULL;
  struct specification *events = specification_read(spec_parse("draft", text->str, text->len, error), error);
  struct run *run = events && events->events->len ? run_open(events, trace, error) : NULL;
  bool is_whole = run && draft_topology(run, text, error);
  if (is_whole)
    draft_loops(run, text);
  g_clear_pointer(&run, run_close);
  g_clear_pointer(&events, specification_free);
  return is_whole ? g_strconcat(text->str, errors->str, NULL) : NULL;
}
