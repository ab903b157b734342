// partrace check: runs the checks of checks.def, and reports what they find.
#include "driver/partrace/check_output.h"
#include "driver/partrace/checks.h"
#include "driver/partrace/command.h"
#include "driver/partrace/json.h"
#include "viewer-export/checks/remote_loans.h"
#include "viewer-export/findings/stored.h"
#include "viewer-export/findings/suppressions.h"
#include "viewer-export/spec/specification.h"

#include <errno.h>
#include <stdio.h>

enum { STATUS_SKIPPED = 68 };

static const struct check *const checks[] = {
#define CHECK(name) &name##_check,
#include "driver/partrace/checks.def"
#undef CHECK
    NULL};

static const char details[] = "The status is 66 if there is an error, and otherwise 68 if a kind that --only "
                              "names could not be checked.\n"
                              "A suppression is a line KIND:PATTERN; the pattern may match a function, a "
                              "file, FILE:LINE or a variable.\n"
                              "\nKinds:"
#define FINDING_KIND(identifier, name, severity, description) "\n  " name ": " description
#include "viewer-export/findings/kinds.def"
#undef FINDING_KIND
    ;

static struct {
  char **only;
  char **suppress;
  char *fail_on;
  char *launcher;
  char *sarif;
  char *spec;
  gboolean no_replay;
  gboolean json;
} given;

static const GOptionEntry options[] = {
    {"spec", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.spec, "Also test the run against this spec file",
     "FILE"},
    {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&given.only, "Only these kinds, like deadlock,leak",
     "KINDS"},
    {"no-replay", 0, 0, G_OPTION_ARG_NONE, &given.no_replay, "Skip the checks that run the program again",
     NULL},
    {"launcher", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.launcher,
     "Start the ranks of a replay with this command", "COMMAND"},
    {"suppress", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&given.suppress,
     "Leave out the findings that this file names", "FILE"},
    {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.fail_on,
     "The least severity that gives status 66; default error", "error|warning"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print a JSON object", NULL},
    {"sarif", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.sarif,
     "Also write SARIF to this file; with -, print only that", "FILE"},
    G_OPTION_ENTRY_NULL,
};

static uint32_t parse_kinds(char **lists) {
  uint32_t kinds = 0;
  g_autofree char *list = g_strjoinv(",", lists);
  g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);
  for (char **name = names; *name; name++) {
    enum finding_kind kind = finding_parse_kind(g_strstrip(*name));
    if (kind == FINDING_KIND_COUNT)
      command_fail(STATUS_USAGE, "--only: there is no kind '%s'\n%s", *name, strstr(details, "Kinds:"));
    kinds |= UINT32_C(1) << kind;
  }
  return kinds;
}

static enum severity parse_threshold(const char *text) {
  if (!text || g_str_equal(text, finding_severity_name(SEVERITY_ERROR)))
    return SEVERITY_ERROR;
  if (!g_str_equal(text, finding_severity_name(SEVERITY_WARNING)))
    command_fail(STATUS_USAGE, "--fail-on takes error or warning, not '%s'", text);
  return SEVERITY_WARNING;
}

static GArray *read_suppressions(char **paths) {
  GArray *suppressions = suppressions_new();
  GError *error = NULL;
  for (; paths && *paths; paths++)
    if (!suppressions_read(suppressions, *paths, &error))
      command_fail(STATUS_USAGE, "%s", error->message);
  return suppressions;
}

static uint32_t available_kinds(void) {
  uint32_t kinds = 0;
  for (const struct check *const *check = checks; *check; check++)
    kinds |= (*check)->kinds;
  return kinds;
}

static struct findings *run_checks(const struct check_request *request) {
  struct findings *findings = findings_new();
  findings->checked = request->kinds;
  for (const struct check *const *check = checks; *check; check++) {
    GError *error = NULL;
    if ((*check)->kinds & request->kinds)
      (*check)->run(request, findings, &error);
    command_check(error);
  }
  findings_sort(findings);
  return findings;
}

static void drop_unwanted(struct findings *findings, const GArray *suppressions) {
  for (guint i = findings->list->len; i-- > 0;) {
    const struct finding *finding = findings->list->pdata[i];
    bool is_wanted = findings->checked >> finding->kind & 1;
    bool is_suppressed = is_wanted && suppressions_match(suppressions, finding);
    findings->suppressed += is_suppressed;
    if (!is_wanted || is_suppressed)
      g_ptr_array_remove_index(findings->list, i);
  }
  for (guint i = findings->skipped->len; i-- > 0;)
    if (!(findings->checked >> g_array_index(findings->skipped, struct skipped_check, i).kind & 1))
      g_array_remove_index(findings->skipped, i);
}

static bool prints_sarif(void) { return g_strcmp0(given.sarif, "-") == 0; }

static void write_sarif(const struct trace *trace, const struct findings *findings) {
  json_object *sarif = check_to_sarif(trace, findings);
  int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
  FILE *file = fopen(given.sarif, "we");
  if (!file || fprintf(file, "%s\n", json_object_to_json_string_ext(sarif, style)) < 0 || fclose(file))
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", given.sarif, g_strerror(errno));
  json_object_put(sarif);
}

static void report(const struct trace *trace, const struct findings *findings) {
  if (prints_sarif())
    json_print(check_to_sarif(trace, findings));
  else if (given.json)
    json_print(findings_to_json(findings));
  else
    check_print_text(trace, findings);
  if (given.sarif && !prints_sarif())
    write_sarif(trace, findings);
  g_autoptr(GError) error = NULL;
  if (!findings_store(findings, trace, &error))
    command_warn("exports will not show these findings: %s", error->message);
}

static int run(char **operands) {
  uint32_t kinds = given.only ? parse_kinds(given.only) : available_kinds();
  enum severity threshold = parse_threshold(given.fail_on);
  if (given.json && prints_sarif())
    command_fail(STATUS_USAGE, "--json and --sarif - both print to the standard output");
  g_autoptr(GArray) suppressions = read_suppressions(given.suppress);
  GError *error = NULL;
  struct specification *specification =
      given.spec ? specification_read(spec_load(given.spec, &error), &error) : NULL;
  command_check(error);
  struct trace *trace = command_open_trace(operands[0]);
  command_warn_if_partial(trace);

  struct remote_loans *loans = remote_loans_new();
  struct findings *findings = run_checks(&(struct check_request){
      trace, kinds, !given.no_replay, given.launcher, specification, given.only, loans});
  remote_loans_free(loans);
  drop_unwanted(findings, suppressions);
  report(trace, findings);
  const struct finding *worst = findings->list->len ? findings->list->pdata[0] : NULL;
  int status = given.only && findings->skipped->len ? STATUS_SKIPPED : 0;
  if (worst && worst->severity >= threshold)
    status = STATUS_FOUND;
  findings_free(findings);
  g_clear_pointer(&specification, specification_free);
  trace_close(trace);
  return status;
}

const struct command check_command = {
    .name = "check",
    .operands = "[TRACE]",
    .summary = "Find races, deadlocks, MPI errors and departures from a spec file",
    .details = details,
    .options = options,
    .max_operands = 1,
    .run = run,
};
