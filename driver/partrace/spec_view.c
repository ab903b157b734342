#include "driver/partrace/spec_view.h"

#include "driver/partrace/command.h"
#include "driver/partrace/json.h"
#include "viewer-export/spec/run/checks.h"
#include "viewer-export/spec/run/overlay.h"

#include <math.h>
#include <stdio.h>

struct spec_view *spec_view_open(const struct trace *trace, const char *spec_path, GError **error) {
  struct spec_view *view = g_new0(struct spec_view, 1);
  view->specification =
      specification_read(spec_path ? spec_load(spec_path, error) : spec_parse("", "", 0, error), error);
  view->run = view->specification ? run_open(view->specification, trace, error) : NULL;
  struct findings *findings = findings_new();
  view->courses = view->run ? run_follow_loops(view->run, findings, error) : NULL;
  for (guint i = 0; i < findings->list->len; i++)
    command_warn("%s", ((const struct finding *)findings->list->pdata[i])->message);
  findings_free(findings);
  if (view->courses && view->run->topology->misfit)
    command_warn("%s", view->run->topology->misfit);
  if (view->courses)
    run_place_members(view->run);
  else
    g_clear_pointer(&view, spec_view_close);
  return view;
}

void spec_view_close(struct spec_view *view) {
  g_clear_pointer(&view->courses, g_ptr_array_unref);
  g_clear_pointer(&view->run, run_close);
  g_clear_pointer(&view->specification, specification_free);
  g_free(view);
}

bool spec_view_add(struct model *model, const char *spec_path, GError **error) {
  struct spec_view *view = spec_view_open(model->trace, spec_path, error);
  if (!view)
    return false;
  run_add_overlay(view->run, view->courses, model);
  spec_view_close(view);
  return true;
}

static void print_dot_text(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  for (const char *each = valid; *each; each++)
    if (*each == '&')
      printf("&amp;");
    else
      printf("%s%c", strchr("\"\\", *each) ? "\\" : "", g_ascii_iscntrl(*each) ? ' ' : *each);
}

static void print_dot_edge(const struct topology *topology, int from, int to) {
  const struct relation *direction = topology_direction(topology, from, to);
  printf("  n%d %s n%d [label=\"", from, topology->is_directed ? "->" : "--", to);
  print_dot_text(direction && topology->kind != SHAPE_GRAPH ? direction->name : "");
  printf("\"];\n");
}

void spec_view_print_dot(const struct spec_view *view) {
  const struct topology *topology = view->run->topology;
  guint count = topology->members->len;
  g_autofree struct spot *spots = topology_lay_out(topology);
  g_autofree char *title = topology_describe(topology);
  g_autofree bool *has_departed = flags_new(count);
  for (guint i = 0; i < view->courses->len; i++) {
    const struct course *course = view->courses->pdata[i];
    if (course->departure && course->position >= 0)
      has_departed[course->position] = true;
  }
  printf(
      "%s topology {\n  label=\"%s\";\n  layout=neato;\n  splines=true;\n  node [shape=box, style=rounded];\n"
      "  edge [fontsize=10];\n",
      topology->is_directed ? "digraph" : "graph", title);
  double inches =
      topology->kind == SHAPE_GRID || topology->kind == SHAPE_TORUS ? 1.8 * sqrt(count) : 2 + 0.8 * count;
  for (guint i = 0; i < count; i++) {
    g_autofree char *name = run_name(view->run, member_party(topology_member(topology, i)));
    g_autofree char *label = topology_label(topology, i);
    printf("  n%u [label=\"%s%s", i, name, *label ? "\\n" : "");
    print_dot_text(label);
    printf("\", pos=\"%de-2,%de-2!\"%s];\n", (int)(100 * inches * spots[i].x),
           (int)(100 * inches * (1 - spots[i].y)), has_departed[i] ? ", color=red, penwidth=2" : "");
  }
  g_autoptr(GArray) edges = topology_list_edges(topology);
  for (guint i = 0; i < edges->len; i += 2)
    print_dot_edge(topology, g_array_index(edges, int, i), g_array_index(edges, int, i + 1));
  printf("}\n");
}

static json_object *describe_member(const struct topology *topology, guint position, struct spot spot) {
  const struct member *member = topology_member(topology, position);
  g_autofree char *label = topology_label(topology, position);
  json_object *node = json_object_new_object();
  json_object *roles = json_object_new_array();
  for (guint i = 0; i < topology->relations->len; i++) {
    const struct relation *role = topology->relations->pdata[i];
    if (role->is_shown && positions_contain(role->holders, (int)position))
      json_object_array_add(roles, json_text(role->name));
  }
  json_set_number(node, "rank", member->rank);
  json_set(node, "thread", member->thread < 0 ? NULL : json_object_new_int64(member->thread));
  json_set_text(node, "label", label);
  json_set(node, "roles", roles);
  json_set(node, "x", json_object_new_double(spot.x));
  json_set(node, "y", json_object_new_double(spot.y));
  return node;
}

void spec_view_print_json(const struct spec_view *view) {
  const struct topology *topology = view->run->topology;
  g_autofree struct spot *spots = topology_lay_out(topology);
  g_autoptr(GArray) ends = topology_list_edges(topology);
  json_object *sides = json_object_new_array();
  json_object *nodes = json_object_new_array();
  json_object *edges = json_object_new_array();
  for (guint i = 0; shape_is_lattice(topology->kind) && i < topology->lattice.dimensions; i++)
    json_object_array_add(sides, json_object_new_int64(topology->lattice.sizes[i]));
  for (guint i = 0; i < topology->members->len; i++)
    json_object_array_add(nodes, describe_member(topology, i, spots[i]));
  for (guint i = 0; i < ends->len; i += 2) {
    json_object *edge = json_object_new_array();
    json_object_array_add(edge, json_object_new_int(g_array_index(ends, int, i)));
    json_object_array_add(edge, json_object_new_int(g_array_index(ends, int, i + 1)));
    json_object_array_add(edges, edge);
  }
  json_object *whole = json_object_new_object();
  json_set_text(whole, "kind", shape_kind_name(topology->kind));
  json_set_text(whole, "over", topology->is_over_threads ? "threads" : "ranks");
  json_set(whole, "dims", sides);
  json_set(whole, "nodes", nodes);
  json_set(whole, "edges", edges);
  json_print(whole);
}
