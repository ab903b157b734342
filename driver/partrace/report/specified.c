// The section about the topology and the loops of a spec file.
#include "driver/partrace/report/sections.h"
#include "driver/partrace/spec_view.h"

static char *list_neighbours(const struct topology *topology, int position) {
  enum { MOST_LISTED = 8 };
  GString *text = g_string_new(NULL);
  const GArray *peers = relation_peers(topology_relation(topology, "neighbour", NULL), position);
  for (guint i = 0; peers && i < MIN(peers->len, MOST_LISTED); i++) {
    int peer = g_array_index(peers, int, i);
    const struct member *member = topology_member(topology, (guint)peer);
    g_string_append_printf(text, "%s%s %u", i ? ", " : "", topology_direction(topology, position, peer)->name,
                           member->thread < 0 ? member->rank : (uint32_t)member->thread);
  }
  if (peers && peers->len > MOST_LISTED)
    g_string_append_printf(text, " and %u more", peers->len - MOST_LISTED);
  return g_string_free(text, false);
}

static void print_members(const struct report *report, const struct run *run) {
  const struct topology *topology = run->topology;
  g_autofree char *shape = topology_describe(topology);
  guint shown = report_count_shown(report, topology->members);
  sheet_begin(report->printer, SHEET_members);
  for (guint i = 0; i < shown; i++) {
    const struct member *member = topology_member(topology, i);
    g_autofree char *name = run_name(run, member_party(member));
    g_autofree char *label = topology_label(topology, i);
    g_autofree char *neighbours = list_neighbours(topology, (int)i);
    sheet_add(report->printer, &(struct members_line){shape, i, name, member->rank, label, neighbours});
  }
  sheet_end(report->printer, topology->members->len - shown);
}

static void print_course(const struct report *report, const struct run *run, const struct course *course) {
  const struct departure *departure = course->departure;
  g_autofree char *name = course_name(run, course);
  g_autofree char *outcome = departure ? g_strdup_printf("expected %s%s, found %s", departure->expected,
                                                         departure->when, departure->found)
                                       : NULL;
  struct courses_line line = {course->name->text, name, course->iterations->len, .departure = outcome};
  for (guint i = 0; i < course->iterations->len; i++) {
    const struct iteration *iteration = &g_array_index(course->iterations, struct iteration, i);
    line.mean += iteration->end - iteration->first->begin;
    line.longest = MAX(line.longest, iteration->end - iteration->first->begin);
  }
  line.mean /= MAX(line.iterations, 1);
  sheet_add(report->printer, &line);
}

// Those that depart come first.
static void print_courses(const struct report *report, const struct spec_view *view) {
  guint shown = 0;
  sheet_begin(report->printer, SHEET_courses);
  for (guint i = 0; i < 2 * view->courses->len && shown < report->printer->top; i++) {
    const struct course *course = view->courses->pdata[i % view->courses->len];
    if ((course->departure != NULL) == (i < view->courses->len)) {
      print_course(report, view->run, course);
      shown++;
    }
  }
  sheet_end(report->printer, view->courses->len - shown);
}

void print_topology(const struct report *report) {
  if (report->spec->run->topology->kind)
    print_members(report, report->spec->run);
  if (report->spec->courses->len)
    print_courses(report, report->spec);
}
