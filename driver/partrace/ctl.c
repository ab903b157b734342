// partrace ctl: shows and changes which functions a running job times.
#include "driver/partrace/command.h"
#include "driver/partrace/function_list.h"
#include "driver/partrace/json.h"
#include "driver/partrace/text.h"
#include "viewer-export/refine/control.h"
#include "viewer-export/trace/outcome.h"

#include <stdio.h>

#define DEFAULT_TIMEOUT "30s"

static struct {
  char *ranks;
  char *timeout;
  gboolean json;
} given;
static GArray *rules; // of struct control_rule, in the order of the command line

static gboolean take_rule(const char *option, const char *globs, void *unused, GError **error) {
  (void)unused, (void)error;
  struct control_rule rule = {0, g_strdup(globs ? globs : "")};
  while (!g_str_equal(option + strlen("--"), control_action_name(rule.action)))
    rule.action++;
  if (!rules)
    rules = g_array_new(false, false, sizeof rule);
  g_array_append_val(rules, rule);
  return true;
}

static const GOptionEntry options[] = {
#define ACTION(name, description)                                                                            \
  {#name,                                                                                                    \
   0,                                                                                                        \
   CONTROL_##name == CONTROL_reset ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME,                          \
   G_OPTION_ARG_CALLBACK,                                                                                    \
   (gpointer)take_rule,                                                                                      \
   description,                                                                                              \
   CONTROL_##name == CONTROL_reset ? NULL : "GLOB,..."},
    CONTROL_ACTIONS(ACTION)
#undef ACTION
        {"ranks", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.ranks, "Change only these ranks, like 0,4-7",
         "RANKS"},
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.timeout,
     "How long to wait for the ranks to confirm; the default is " DEFAULT_TIMEOUT, "TIME"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print the choice as JSON", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool is_recording(const struct trace *trace, const struct selection *ranks) {
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    if (process->completeness == TRACE_RUNNING && selection_contains(ranks, process->rank))
      return true;
  }
  return false;
}

// A job that has gone on by exec records in a trace of its own.
static struct trace *open_current(const char *path) {
  for (struct trace *trace = command_open_trace(path);;) {
    g_autofree char *successor = g_build_filename(trace->folder, TRACE_EXEC_FOLDER, NULL);
    if (is_recording(trace, NULL) || !g_file_test(successor, G_FILE_TEST_IS_DIR))
      return trace;
    trace_close(trace);
    trace = command_open_trace(successor);
  }
}

static GArray *read_choices(const struct trace *trace) {
  GError *error = NULL;
  GArray *choices = control_read(trace, &error);
  command_check(error);
  return choices;
}

// Null if all have confirmed.
static struct selection *find_pending(const struct trace *trace, const struct selection *ranks) {
  g_autoptr(GArray) choices = read_choices(trace);
  struct selection *pending = NULL;
  for (guint i = 0; i < trace->processes->len; i++) {
    uint32_t rank = ((const struct trace_process *)trace->processes->pdata[i])->rank;
    for (guint index = 0; index < choices->len && selection_contains(ranks, rank); index++) {
      const struct control_choice *choice = &g_array_index(choices, struct control_choice, index);
      if (choice->is_pending && selection_contains(choice->ranks, rank))
        selection_add(pending = pending ? pending : selection_new(), rank, rank);
    }
  }
  return pending;
}

// Takes the trace, and returns it as it is afterwards.
static struct trace *await_confirmation(struct trace *trace, const struct selection *ranks,
                                        uint64_t timeout) {
  enum { FIRST_PAUSE = G_USEC_PER_SEC / 20, LONGEST_PAUSE = G_USEC_PER_SEC };
  g_autofree char *folder = g_strdup(trace->folder);
  gint64 start = g_get_monotonic_time();
  for (gulong pause = FIRST_PAUSE;; pause = MIN(pause + pause / 2, LONGEST_PAUSE)) {
    g_usleep(pause);
    trace_close(trace);
    trace = command_open_trace(folder);
    struct selection *pending = find_pending(trace, ranks);
    if (!pending)
      return trace;
    if ((uint64_t)(g_get_monotonic_time() - start) >= timeout / 1000)
      command_fail(
          STATUS_IO_ERROR,
          "no confirmation from %s; the request stands, and `partrace ctl` shows when it is taken. A "
          "process that is stopped, or runs with monitor=0, takes none",
          selection_format_ranks(pending));
    selection_free(pending);
  }
}

static struct trace *change(struct trace *trace) {
  struct selection *ranks = command_parse_ranks(trace, "--ranks", given.ranks);
  uint64_t timeout = command_parse_time("--timeout", given.timeout ? given.timeout : DEFAULT_TIMEOUT);
  for (guint i = 0; i < rules->len; i++) {
    const struct control_rule *rule = &g_array_index(rules, struct control_rule, i);
    g_autofree char *option = g_strconcat("--", control_action_name(rule->action), NULL);
    if (rule->action != CONTROL_reset)
      function_list_check(trace, option, rule->globs);
  }
  if (!is_recording(trace, ranks))
    command_fail(
        STATUS_BAD_TRACE,
        "%s no longer recording; `partrace replay --functions GLOB -o NEW` times more functions of a "
        "run that has ended",
        ranks ? "these ranks are" : "the job is");
  GError *error = NULL;
  control_request(trace, ranks, (struct control_rule *)rules->data, rules->len, &error);
  command_check(error);
  trace = timeout ? await_confirmation(trace, ranks, timeout) : trace;
  struct selection *missing = outcome_missing_ranks(trace);
  if (missing)
    command_warn("this folder has no log of %s; where hosts do not share it, run partrace ctl on each",
                 selection_format_ranks(missing));
  return trace;
}

static void print_choice(const struct control_choice *choice) {
  g_autofree char *ranks = selection_format_ranks(choice->ranks);
  printf("%s%s:\n", ranks, choice->is_pending ? ", with a request still to be taken" : "");
  if (!choice->rules->len || g_array_index(choice->rules, struct control_rule, 0).action != CONTROL_only)
    printf("  all functions, until they prove short and frequent\n");
  for (guint i = 0; i < choice->rules->len; i++) {
    const struct control_rule *rule = &g_array_index(choice->rules, struct control_rule, i);
    g_autofree char *globs = text_printable(rule->globs);
    printf("  %-4s %s\n", control_action_name(rule->action), globs);
  }
}

static json_object *json_choice(const struct control_choice *choice) {
  json_object *rule_list = json_object_new_array();
  for (guint i = 0; i < choice->rules->len; i++) {
    const struct control_rule *rule = &g_array_index(choice->rules, struct control_rule, i);
    json_object *item = json_object_new_object();
    json_set_text(item, "action", control_action_name(rule->action));
    json_set_text(item, "functions", rule->globs);
    json_object_array_add(rule_list, item);
  }
  g_autofree char *ranks = selection_format(choice->ranks);
  json_object *object = json_object_new_object();
  json_set_text(object, "ranks", ranks);
  json_set(object, "rules", rule_list);
  json_set(object, "pending", json_object_new_boolean(choice->is_pending));
  return object;
}

static void show(const struct trace *trace) {
  g_autoptr(GArray) choices = read_choices(trace);
  if (!given.json) {
    printf(is_recording(trace, NULL) ? "The job is timing these functions.\n"
                                     : "The job is no longer recording. It last timed these functions.\n");
    for (guint i = 0; i < choices->len; i++)
      print_choice(&g_array_index(choices, struct control_choice, i));
    return;
  }
  json_object *list = json_object_new_array();
  for (guint i = 0; i < choices->len; i++)
    json_object_array_add(list, json_choice(&g_array_index(choices, struct control_choice, i)));
  json_object *object = json_object_new_object();
  json_set(object, "running", json_object_new_boolean(is_recording(trace, NULL)));
  json_set(object, "selections", list);
  json_print(object);
}

static int run(char **operands) {
  if (!rules && (given.ranks || given.timeout))
    command_fail(STATUS_USAGE, "--ranks and --timeout go with --on, --off, --only or --reset");
  struct trace *trace = open_current(operands[0]);
  trace = rules ? change(trace) : trace;
  show(trace);
  trace_close(trace);
  return 0;
}

const struct command ctl_command = {
    .name = "ctl",
    .operands = "[TRACE]",
    .summary = "Show or change which functions a running job times",
    .details =
        "Changes apply in their order, to all ranks that write to the trace's folder. A call that is under\n"
        "way keeps its timing. None of this affects the replay.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
