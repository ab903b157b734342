// partrace report: says where a run's time went, and which lines made threads wait.
#include "driver/partrace/command.h"
#include "driver/partrace/filter.h"
#include "driver/partrace/report/sections.h"
#include "driver/partrace/spec_view.h"
#include "viewer-export/model/crew.h"

#include <stdio.h>

enum { ROWS_IN_TEXT = 10, ROWS_UNSET = G_MININT };

enum section_id {
#define SECTION(name, description) SECTION_##name,
#include "driver/partrace/report/sections.def"
#undef SECTION
  SECTION_COUNT
};

static const struct {
  const char *name;
  void (*print)(const struct report *report);
} sections[SECTION_COUNT] = {
#define SECTION(name, description) {#name, print_##name},
#include "driver/partrace/report/sections.def"
#undef SECTION
};

static const char section_list[] = "Sections:"
#define SECTION(name, description) "\n  " #name ": " description
#include "driver/partrace/report/sections.def"
#undef SECTION
    ;

static gboolean as_json;
static gboolean wants_path;
static char *baseline_path;
static char *only;
static char *sort;
static char *spec_path;
static char *drawing_format;
static int top = ROWS_UNSET;
static struct filter_options cut;

static const GOptionEntry options[] = {
    {"critical-path", 0, 0, G_OPTION_ARG_NONE, &wants_path, "Add the critical path, by function and line",
     NULL},
    {"compare", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path, "Say what has changed since this trace",
     "TRACE"},
    {"only", 0, 0, G_OPTION_ARG_FILENAME, &only, "Only these sections, like waits,locks; see below",
     "SECTIONS"},
    {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "Sort the flat profile by self, total, count or name",
     "KEY"},
    {"top", 0, 0, G_OPTION_ARG_INT, &top, "Rows in a table; 0 for all. The default is 10, and all in JSON",
     "N"},
    {"spec", 0, 0, G_OPTION_ARG_FILENAME, &spec_path, "Add this spec file's topology and loops", "FILE"},
    {"topology", 0, 0, G_OPTION_ARG_FILENAME, &drawing_format,
     "Only draw the topology, for Graphviz or as JSON", "dot|json"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object, with times in nanoseconds", NULL},
    FILTER_OPTIONS(cut),
    G_OPTION_ENTRY_NULL,
};

// A bit for each section.
static unsigned choose_sections(void) {
  unsigned chosen = (wants_path ? 1U << SECTION_path : 0) | (baseline_path ? 1U << SECTION_comparison : 0);
  if (!only)
    return chosen | (baseline_path ? 1U << SECTION_summary : ~(1U << SECTION_path));
  g_auto(GStrv) names = g_strsplit(*only ? only : ",", ",", -1);
  for (char **name = names; *name; name++) {
    enum section_id section = 0;
    while (section < SECTION_COUNT && !g_str_equal(sections[section].name, *name))
      section++;
    if (section == SECTION_COUNT)
      command_fail(STATUS_USAGE, "there is no section '%s'\n%s", *name, section_list);
    chosen |= 1U << section;
  }
  if (chosen & 1U << SECTION_comparison && !baseline_path)
    command_fail(STATUS_USAGE, "a comparison needs --compare TRACE");
  return chosen;
}

static int by_total(const void *a, const void *b) {
  return tally_descending(((const struct profile_entry *)a)->total, ((const struct profile_entry *)b)->total);
}

static int by_count(const void *a, const void *b) {
  return tally_descending(((const struct profile_entry *)a)->count, ((const struct profile_entry *)b)->count);
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const struct profile_entry *)a)->name, ((const struct profile_entry *)b)->name);
}

// Null for the order that the profile has already.
static GCompareFunc choose_order(void) {
  if (!sort || g_str_equal(sort, "self"))
    return NULL;
  if (g_str_equal(sort, "total"))
    return by_total;
  if (g_str_equal(sort, "count") || g_str_equal(sort, "calls"))
    return by_count;
  if (g_str_equal(sort, "name"))
    return by_name;
  command_fail(STATUS_USAGE, "--sort takes self, total, count or name, not '%s'", sort);
}

static guint choose_top(void) {
  if (top == ROWS_UNSET)
    return as_json ? G_MAXUINT : ROWS_IN_TEXT;
  if (top < 0)
    command_fail(STATUS_USAGE, "--top takes a number of rows, or 0 for all, not %d", top);
  return top ? (guint)top : G_MAXUINT;
}

static struct performance *analyse(struct model *model) {
  GError *error = NULL;
  struct performance *performance = performance_analyse(model, &error);
  command_check(error);
  return performance;
}

static void release(struct performance *performance) {
  struct model *model = performance->model;
  performance_free(performance);
  filter_close_model(model);
}

static struct critical_path *find_path(struct performance *performance) {
  GError *error = NULL;
  struct critical_path *path = critical_path_find(performance, &error);
  if (path)
    critical_path_measure(path, performance->model, &error);
  command_check(error);
  return path;
}

static void print(const struct report *report, unsigned chosen) {
  printer_open_object(report->printer, NULL);
  for (enum section_id section = 0; section < SECTION_COUNT; section++)
    if (chosen & 1U << section)
      sections[section].print(report);
  printer_close_object(report->printer);
  if (as_json)
    putchar('\n');
  else if (!report->printer->has_text)
    printf("This run has nothing to show under '%s'.\n", only);
}

static struct spec_view *open_spec(const struct model *model) {
  GError *error = NULL;
  struct spec_view *spec = spec_view_open(model->trace, spec_path, &error);
  command_check(error);
  return spec;
}

static int draw_topology(const char *path) {
  bool is_dot = g_str_equal(drawing_format, "dot") || g_str_equal(drawing_format, "graphviz");
  if (!is_dot && !g_str_equal(drawing_format, "json"))
    command_fail(STATUS_USAGE, "--topology takes dot or json, not '%s'", drawing_format);
  struct model *model = filter_open_model(&cut, path);
  struct spec_view *spec = open_spec(model);
  if (is_dot && !spec->run->topology->kind)
    command_fail(STATUS_USAGE, "there is no topology to draw; give --spec a file with a 'topology' section");
  (is_dot ? spec_view_print_dot : spec_view_print_json)(spec);
  spec_view_close(spec);
  filter_close_model(model);
  return 0;
}

static int run(char **operands) {
  if (drawing_format)
    return draw_topology(operands[0]);
  unsigned chosen = choose_sections();
  GCompareFunc order = choose_order();
  struct printer printer = {as_json, .top = choose_top()};
  struct model *model = filter_open_model(&cut, operands[0]);
  struct model *earlier = baseline_path ? filter_open_model(&cut, baseline_path) : NULL;
  GError *error = NULL;
  struct spec_view *spec = crew_is_mpi_helper() ? NULL : open_spec(model);
  crew_enlist_mpi(&error);
  command_check(error);
  struct performance *performance = analyse(model); // under mpirun, only rank 0 returns
  struct performance *baseline = earlier ? analyse(earlier) : NULL;
  struct critical_path *path = chosen & 1U << SECTION_path ? find_path(performance) : NULL;
  if (order)
    g_array_sort(performance->flat, order);

  g_autofree char *source_folder = sheet_find_source_folder(model->trace);
  printer.source_folder = source_folder;
  print(&(struct report){&printer, performance, path, baseline, spec}, chosen);
  g_clear_pointer(&spec, spec_view_close);
  g_clear_pointer(&path, critical_path_free);
  g_clear_pointer(&baseline, release);
  release(performance);
  return 0;
}

const struct command report_command = {
    .name = "report",
    .operands = "[TRACE]",
    .summary = "Say where the time went: profiles, communication, waits and the critical path",
    .details = section_list,
    .options = options,
    .max_operands = 1,
    .run = run,
};
