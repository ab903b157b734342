#include "viewer-export/spec/function_names.h"

#include <glib.h>
#include <sqlite3.h>

// Drops the result's type and the parameters. An operator's signs are no brackets, so it ends the search.
static char *qualify(const char *name, bool keeps_templates) {
  static const char anonymous[] = "(anonymous namespace)::";
  GString *qualified = g_string_new(NULL);
  for (int depth = 0; *name && (depth || *name != '(' || g_str_has_prefix(name, anonymous)); name++) {
    if (!depth && *name == '(') {
      name += strlen(anonymous) - 1;
      continue;
    }
    if (!depth && g_str_has_prefix(name, "operator") && !g_ascii_isalnum(name[strlen("operator")]) &&
        strrchr(name, '('))
      return g_string_free(g_string_append_len(qualified, name, strrchr(name, '(') - name), false);
    depth += *name == '<';
    if (!depth && *name == ' ')
      g_string_truncate(qualified, 0);
    else if (!depth || keeps_templates)
      g_string_append_c(qualified, *name);
    depth -= depth && *name == '>';
  }
  return g_string_free(qualified, false);
}

static bool fits(const char *text, const char *name) {
  return g_str_equal(text, name) || (strpbrk(text, "*?") && !sqlite3_strglob(text, name));
}

bool function_name_fits(const char *text, const char *name) {
  if (fits(text, name) || (g_str_has_prefix(name, text) && name[strlen(text)] == '('))
    return true;
  if (!strchr(name, '('))
    return false;
  g_autofree char *plain = qualify(name, false);
  g_autofree char *instance = qualify(name, true);
  return fits(text, plain) || fits(text, instance);
}
