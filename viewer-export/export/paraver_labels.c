// Only what the trace uses gets a label. Equal texts share a number.
#include "viewer-export/export/paraver_labels.h"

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

struct paraver_labels {
  struct paraver_site *sites; // by id; zero until used
  GHashTable *calls;          // struct extrae_call by struct trace_call
  struct series functions;
  struct series lines;
  struct series own_calls;
  struct series notices;
  struct series counters;
  uint32_t hold_slots;
};

static const struct {
  enum extrae_state number;
  const char *label;
  int colour[3];
} states[] = {
#define STATE(name, number, label, red, green, blue) {STATE_##name, label, {red, green, blue}},
#define TYPE(name, number, label)
#include "viewer-export/export/extrae.def"
};

static const struct {
  enum extrae_type number;
  const char *label;
} types[] = {
#define STATE(name, number, label, red, green, blue)
#define TYPE(name, number, label) {TYPE_##name, label},
#include "viewer-export/export/extrae.def"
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
      .sites = g_new0(struct paraver_site, trace->sites->len),
      .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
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
  series_free(&labels->functions);
  series_free(&labels->lines);
  series_free(&labels->own_calls);
  series_free(&labels->notices);
  series_free(&labels->counters);
  g_free(labels);
}

struct paraver_site paraver_labels_site(struct paraver_labels *labels, const struct trace_site *site) {
  struct paraver_site *values = &labels->sites[site->id];
  if (!values->line) {
    g_autofree char *line = g_strdup_printf("%u (%s)", site->line, site->file);
    *values = (struct paraver_site){series_number(&labels->functions, site->function),
                                    series_number(&labels->lines, line)};
  }
  return *values;
}

const struct extrae_call *paraver_labels_call(struct paraver_labels *labels, const struct trace_call *call) {
  struct extrae_call *described = g_hash_table_lookup(labels->calls, call);
  if (!described) {
    described = g_new(struct extrae_call, 1);
    *described = extrae_describe_call(call);
    if (!described->value)
      described->value = series_number(&labels->own_calls, described->label);
    g_hash_table_insert(labels->calls, (void *)call, described);
  }
  return described;
}

uint32_t paraver_labels_notice(struct paraver_labels *labels, const char *text) {
  return series_number(&labels->notices, text);
}

uint32_t paraver_labels_counter(struct paraver_labels *labels, const char *name) {
  return series_number(&labels->counters, name);
}

uint32_t paraver_labels_hold(struct paraver_labels *labels, uint32_t slot) {
  labels->hold_slots = MAX(labels->hold_slots, slot + 1);
  return TYPE_first_hold + 2 * slot;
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

static void write_types(struct output *output, bool (*is_wanted)(enum extrae_type)) {
  output_text(output, "\nEVENT_TYPE\n");
  for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
    if (is_wanted(types[i].number))
      output_format(output, "0 %d %s\n", types[i].number, types[i].label);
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
  for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
    output_format(output, "%d %s\n", states[i].number, states[i].label);
  output_text(output, "\nSTATES_COLOR\n");
  for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
    output_format(output, "%d {%d,%d,%d}\n", states[i].number, states[i].colour[0], states[i].colour[1],
                  states[i].colour[2]);

  for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
    enum extrae_type type = types[i].number;
    if (!types[i].label || is_function_type(type) || is_line_type(type))
      continue;
    output_format(output, "\nEVENT_TYPE\n0 %d %s\n", type, types[i].label);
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
  if (labels->counters.texts->len || labels->hold_slots)
    output_text(output, "\nEVENT_TYPE\n");
  write_series(output, &labels->counters, "0 ");
  for (uint32_t slot = 0; slot < labels->hold_slots; slot++)
    output_format(output, "0 %u Address of held lock %u\n", TYPE_first_hold + 2 * slot, slot + 1);
}
