// partrace advise: says what is remarkable about a run, and which command looks further.
#include "driver/partrace/command.h"
#include "driver/partrace/filter.h"
#include "driver/partrace/json.h"
#include "driver/partrace/text.h"
#include "viewer-export/advice/advice.h"

#include <stdio.h>

static char **rule_files;
static gboolean as_json;

static const GOptionEntry options[] = {
    {"rules", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&rule_files,
     "Add the rules of this file; may be repeated", "FILE"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON array", NULL},
    G_OPTION_ENTRY_NULL,
};

static void print_advice(guint number, const struct advice *advice) {
  g_autoptr(GString) out = g_string_new(number > 1 ? "\n" : "");
  g_string_append_printf(out, "%u. %s [%s]\n", number, advice->parts[ADVICE_finding], advice->rule);
  for (enum advice_part part = 0; part < ADVICE_PART_COUNT; part++)
    if (advice_parts[part].label && advice->parts[part])
      g_string_append_printf(out, "   %-9s %s\n", advice_parts[part].label, advice->parts[part]);
  g_autoptr(GString) printable = g_string_new(NULL);
  text_append_message(printable, out->str);
  fputs(printable->str, stdout);
}

static int run(char **operands) {
  GError *error = NULL;
  struct rules *rules = rules_new_built_in();
  for (char **path = rule_files; path && *path && !error; path++)
    rules_add_file(rules, *path, &error);
  command_check(error);
  struct model *model = filter_open_model(&(struct filter_options){0}, operands[0]);
  g_autofree char *name = text_trace_path(model->trace);
  g_autoptr(GArray) list = advice_find(model, rules, name, &error);
  command_check(error);
  if (as_json)
    json_print(advice_to_json(list));
  else if (!list->len)
    puts("No rule applies. 'partrace report' says where the time went.");
  for (guint i = 0; !as_json && i < list->len; i++)
    print_advice(i + 1, &g_array_index(list, struct advice, i));
  filter_close_model(model);
  rules_free(rules);
  return 0;
}

const struct command advise_command = {
    .name = "advise",
    .operands = "[TRACE]",
    .summary = "Say what went wrong or slowly, and what to look at next",
    .details = "The most important finding comes first. 'partrace explain rules' says how to add your own.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
