#include "viewer-export/export/paraver_views.h"

#include "viewer-export/export/paraver_labels.h"

enum { WIDTH = 800, HEIGHT = 150, STEP = 30, CASCADE = 16 };

enum paraver_view_kind paraver_view_kind_of(enum extrae_type type) {
  switch (type) {
  case TYPE_other_call:
  case TYPE_region:
    return VIEW_NESTED;
  case TYPE_transfer:
    return VIEW_AMOUNT;
  case TYPE_omp_masked:
    return VIEW_CODE;
  default:
    return VIEW_FLAGS;
  }
}

static const char *truth(bool is_true) { return is_true ? "true" : "false"; }

static void write_semantics(const struct paraver_view *view, struct output *output) {
  bool is_states = view->kind == VIEW_STATES;
  output_format(output,
                "window_selected_functions { 14, { {cpu, Active Thd}, {appl, Adding}, {task, Adding}, "
                "{thread, %s}, {node, Adding}, {system, Adding}, {workload, Adding}, {from_obj, All}, "
                "{to_obj, All}, {tag_msg, All}, {size_msg, All}, {bw_msg, All}, {evt_type, %s}, "
                "{evt_value, All} } }\n",
                is_states ? "State As Is" : "Last Evt Val", is_states ? "All" : "=");
  output_format(
      output,
      "window_compose_functions { 9, { {compose_cpu, As Is}, {compose_appl, As Is}, "
      "{compose_task, As Is}, {compose_thread, %s}, {compose_node, As Is}, {compose_system, As Is}, "
      "{compose_workload, As Is}, {topcompose1, As Is}, {topcompose2, As Is} } }\n",
      view->kind == VIEW_NESTED ? "Stacked Val" : "As Is");
  if (!is_states)
    output_format(output, "window_filter_module evt_type 1 %u\n", view->type);
}

// Windows of instants and amounts are listed, but start closed.
static void write_window(const struct paraver_view *view, unsigned number, struct output *output) {
  output_format(output, "\n< NEW DISPLAYING WINDOW %u >\nwindow_name ", number);
  paraver_labels_write_name(output, view->name);
  unsigned corner = STEP * (number % CASCADE);
  output_format(output,
                "window_type single\nwindow_id %u\nwindow_position_x %u\nwindow_position_y %u\n"
                "window_width %d\nwindow_height %d\nwindow_comm_lines_enabled %s\nwindow_flags_enabled %s\n"
                "window_noncolor_mode true\nwindow_color_mode %s\nwindow_logical_filtered true\n"
                "window_physical_filtered false\nwindow_units Microseconds\nwindow_compute_y_max true\n"
                "window_level thread\nwindow_scale_relative 1.0\nwindow_end_time_relative 1.0\n"
                "window_object appl { 1, { All } }\nwindow_begin_time_relative 0.0\nwindow_open %s\n",
                number, corner, corner, WIDTH, HEIGHT, truth(view->kind == VIEW_STATES),
                truth(view->kind == VIEW_FLAGS),
                view->kind == VIEW_AMOUNT ? "window_in_null_gradient_mode" : "window_in_code_mode",
                truth(view->kind != VIEW_FLAGS && view->kind != VIEW_AMOUNT));
  write_semantics(view, output);
}

void paraver_views_write(const GArray *views, struct output *output) {
  output_format(output, "#ParaverCFG\nConfigFile.Version: 3.4\nConfigFile.NumWindows: %u\n", views->len + 1);
  write_window(&(struct paraver_view){"States and arrows", .kind = VIEW_STATES}, 1, output);
  for (guint i = 0; i < views->len; i++)
    write_window(&g_array_index(views, struct paraver_view, i), i + 2, output);
}
