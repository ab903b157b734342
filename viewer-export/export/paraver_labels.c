// Only what the trace uses gets a label. Equal texts share a number.
#include "viewer-export/export/paraver_labels.h"

#include "viewer-export/export/paraver_views.h"

enum {
  // Extrae's function and line values: 0 ends, 1 and 2 are for what is unresolved.
  UNRESOLVED = 1,
  FIRST_SITE_VALUE = 3,
  // Past Extrae's numbers, in the one series that all MPI types share.
  FIRST_OWN_CALL_VALUE = 1000,
};

// Numbers texts in order of appearance.
struct series {
  uint32_t first;
  GPtrArray *texts;
  GHashTable *numbers;
};

struct paraver_site {
  uint32_t function;
  uint32_t line;
};

struct paraver_labels {
  const struct trace *trace;
  struct paraver_site *sites; // by id; zero until used
  GHashTable *calls;          // struct extrae_call by role and name, as in a blank
  GHashTable *own_types;      // the fixed ones that were used
  struct series tracks;
  struct series names;
  struct series functions;
  struct series lines;
  struct series own_calls;
  struct series notices;
  struct series counters;
  uint32_t hold_slots;
};

static struct series series_new(uint32_t first) {
  return (struct series){first, g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(g_str_hash, g_str_equal)};
}

static void series_free(struct series *series) {
  g_hash_table_unref(series->numbers);
  g_ptr_array_unref(series->texts);
}

static uint32_t series_number(struct series *series, const char *text) {
  uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(series->numbers, text));
  if (!number) {
    number = series->first + series->texts->len;
    char *copy = g_strdup(text);
    g_ptr_array_add(series->texts, copy);
    g_hash_table_insert(series->numbers, copy, GUINT_TO_POINTER(number));
  }
  return number;
}

struct paraver_labels *paraver_labels_new(const struct trace *trace) {
  struct paraver_labels *labels = g_new(struct paraver_labels, 1);
  *labels = (struct paraver_labels){
      .trace = trace,
      .own_types = g_hash_table_new(NULL, NULL),
      .tracks = series_new(TYPE_first_track),
      .names = series_new(1),
      .sites = g_new0(struct paraver_site, trace->sites->len),
      .calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
      .functions = series_new(FIRST_SITE_VALUE),
      .lines = series_new(FIRST_SITE_VALUE),
      .own_calls = series_new(FIRST_OWN_CALL_VALUE),
      .notices = series_new(1),
      .counters = series_new(TYPE_first_counter),
  };
  labels->sites[0] = (struct paraver_site){UNRESOLVED, UNRESOLVED};
  return labels;
}

void paraver_labels_free(struct paraver_labels *labels) {
  g_free(labels->sites);
  g_hash_table_unref(labels->calls);
  g_hash_table_unref(labels->own_types);
  series_free(&labels->tracks);
  series_free(&labels->names);
  series_free(&labels->functions);
  series_free(&labels->lines);
  series_free(&labels->own_calls);
  series_free(&labels->notices);
  series_free(&labels->counters);
  g_free(labels);
}

static struct paraver_site number_site(struct paraver_labels *labels, uint64_t id) {
  const struct trace_site *site = labels->trace->sites->pdata[id];
  struct paraver_site *values = &labels->sites[site->id];
  if (!values->line) {
    g_autofree char *line = g_strdup_printf("%u (%s)", site->line, site->file);
    *values = (struct paraver_site){series_number(&labels->functions, site->function),
                                    series_number(&labels->lines, line)};
  }
  return *values;
}

static uint32_t number_call(struct paraver_labels *labels, const char *role_and_name) {
  struct extrae_call *described = g_hash_table_lookup(labels->calls, role_and_name);
  if (!described) {
    char *key = g_strdup(role_and_name);
    described = g_new(struct extrae_call, 1);
    *described =
        extrae_describe_call(&(struct trace_call){key + 1, CALL_COUNT, .role = (enum call_role)(*key - 1)});
    if (!described->value)
      described->value = series_number(&labels->own_calls, described->label);
    g_hash_table_insert(labels->calls, key, described);
  }
  return described->value;
}

uint64_t paraver_labels_number(struct paraver_labels *labels, enum paraver_blank blank, uint64_t number,
                               const char *text) {
  switch (blank) {
  case BLANK_FUNCTION:
    return number_site(labels, number).function;
  case BLANK_LINE:
    return number_site(labels, number).line;
  case BLANK_OWN_TYPE:
    if (number >= TYPE_first_hold)
      labels->hold_slots = MAX(labels->hold_slots, (uint32_t)(number - TYPE_first_hold) / 2 + 1);
    else
      g_hash_table_add(labels->own_types, GSIZE_TO_POINTER(number));
    return number;
  case BLANK_CALL:
    return number_call(labels, text);
  case BLANK_NOTICE:
    return series_number(&labels->notices, text);
  case BLANK_COUNTER:
    return series_number(&labels->counters, text);
  case BLANK_TRACK:
    return series_number(&labels->tracks, text);
  default:
    return series_number(&labels->names, text);
  }
}

static void add_series_views(GArray *views, const struct series *series, enum paraver_view_kind kind) {
  for (guint i = 0; i < series->texts->len; i++)
    g_array_append_vals(views, &(struct paraver_view){series->texts->pdata[i], series->first + i, kind}, 1);
}

GArray *paraver_labels_list_views(const struct paraver_labels *labels) {
  GArray *views = g_array_new(false, false, sizeof(struct paraver_view));
  for (const struct extrae_type_description *type = extrae_types; type->number; type++)
    if (g_hash_table_contains(labels->own_types, GSIZE_TO_POINTER(type->number)))
      g_array_append_vals(
          views, &(struct paraver_view){type->label, type->number, paraver_view_kind_of(type->number)}, 1);
  add_series_views(views, &labels->tracks, VIEW_NESTED);
  add_series_views(views, &labels->counters, VIEW_AMOUNT);
  if (labels->hold_slots)
    g_array_append_vals(
        views, &(struct paraver_view){"Line that took a held lock", TYPE_first_hold + 1, VIEW_CODE}, 1);
  return views;
}

void paraver_labels_write_name(struct output *output, const char *name) {
  g_autofree char *valid = g_utf8_make_valid(*name ? name : "unnamed", -1);
  for (const char *letter = valid; *letter; letter++)
    if (*letter == '\n')
      output_text(output, "\\n");
    else if (g_ascii_iscntrl(*letter))
      output_format(output, "\\x%02x", *letter);
    else
      output_bytes(output, letter, 1);
  output_text(output, "\n");
}

static void write_series(struct output *output, const struct series *series, const char *prefix) {
  for (guint i = 0; i < series->texts->len; i++) {
    output_format(output, "%s%u ", prefix, series->first + i);
    paraver_labels_write_name(output, series->texts->pdata[i]);
  }
}

static int compare_calls(const void *first, const void *second) {
  const struct extrae_call *a = first;
  const struct extrae_call *b = second;
  return a->value != b->value ? (int)a->value - (int)b->value : strcmp(a->label, b->label);
}

static void write_call_values(const struct paraver_labels *labels, struct output *output,
                              enum extrae_type type) {
  g_autoptr(GList) calls = g_list_sort(g_hash_table_get_values(labels->calls), compare_calls);
  uint32_t last = 0;
  for (const GList *item = calls; item; item = item->next) {
    const struct extrae_call *call = item->data;
    if (call->type != type || call->value == last)
      continue;
    output_format(output, "%s%u ", last ? "" : "VALUES\n0 Outside\n", call->value);
    paraver_labels_write_name(output, call->label);
    last = call->value;
  }
}

static bool is_function_type(enum extrae_type type) {
  return type == TYPE_function || type == TYPE_thread_function || type == TYPE_caller ||
         type == TYPE_omp_function || type == TYPE_omp_task || type == TYPE_omp_new_task;
}

static bool is_line_type(enum extrae_type type) {
  return type == TYPE_function_line || type == TYPE_thread_function_line || type == TYPE_caller_line ||
         type == TYPE_omp_function_line || type == TYPE_omp_task_line || type == TYPE_omp_new_task_line;
}

static bool is_name_type(enum extrae_type type) {
  return type == TYPE_region || type == TYPE_mark || type == TYPE_arrow;
}

static void write_types(struct output *output, bool (*is_wanted)(enum extrae_type)) {
  output_text(output, "\nEVENT_TYPE\n");
  for (size_t i = 0; extrae_types[i].number; i++)
    if (is_wanted(extrae_types[i].number))
      output_format(output, "0 %d %s\n", extrae_types[i].number, extrae_types[i].label);
}

static void write_site_types(const struct paraver_labels *labels, struct output *output) {
  write_types(output, is_function_type);
  output_text(output, "VALUES\n0 End\n1 Unresolved\n");
  write_series(output, &labels->functions, "");
  write_types(output, is_line_type);
  for (uint32_t slot = 0; slot < labels->hold_slots; slot++)
    output_format(output, "0 %u Line that took held lock %u\n", TYPE_first_hold + 2 * slot + 1, slot + 1);
  output_text(output, "VALUES\n0 End\n1 0 (Unresolved)\n");
  write_series(output, &labels->lines, "");
}

void paraver_labels_write(const struct paraver_labels *labels, struct output *output) {
  output_text(output, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\n"
                      "DEFAULT_SEMANTIC\n\nTHREAD_FUNC State As Is\n\nSTATES\n");
  for (size_t i = 0; extrae_states[i].label; i++)
    output_format(output, "%d %s\n", extrae_states[i].number, extrae_states[i].label);
  output_text(output, "\nSTATES_COLOR\n");
  for (size_t i = 0; extrae_states[i].label; i++)
    output_format(output, "%d {%d,%d,%d}\n", extrae_states[i].number, extrae_states[i].colour[0],
                  extrae_states[i].colour[1], extrae_states[i].colour[2]);

  for (size_t i = 0; extrae_types[i].number; i++) {
    enum extrae_type type = extrae_types[i].number;
    if (!extrae_types[i].label || is_function_type(type) || is_line_type(type) || is_name_type(type))
      continue;
    output_format(output, "\nEVENT_TYPE\n0 %d %s\n", type, extrae_types[i].label);
    if (extrae_fixed_values(type))
      output_format(output, "VALUES\n%s", extrae_fixed_values(type));
    else
      write_call_values(labels, output, type);
    if (type == TYPE_notice && labels->notices.texts->len) {
      output_text(output, "VALUES\n");
      write_series(output, &labels->notices, "");
    }
  }
  write_site_types(labels, output);
  write_types(output, is_name_type);
  write_series(output, &labels->tracks, "0 ");
  output_text(output, "VALUES\n0 End\n");
  write_series(output, &labels->names, "");
  if (labels->counters.texts->len || labels->hold_slots)
    output_text(output, "\nEVENT_TYPE\n");
  write_series(output, &labels->counters, "0 ");
  for (uint32_t slot = 0; slot < labels->hold_slots; slot++)
    output_format(output, "0 %u Address of held lock %u\n", TYPE_first_hold + 2 * slot, slot + 1);
}
