#include "viewer-export/export/otf2_definitions.h"

#include <inttypes.h>

enum { WORLD_ID = 1, NANOSECONDS = 1000000000 };

bool otf2_check(const struct otf2_definitions *definitions, OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS && !*definitions->error)
    g_set_error(definitions->error, G_FILE_ERROR, G_FILE_ERROR_IO, "cannot write %s: %s", definitions->path,
                otf2_complaint(code));
  return !*definitions->error;
}

#define DEFINE(kind, ...)                                                                                    \
  otf2_check(definitions, OTF2_GlobalDefWriter_Write##kind(definitions->writer, __VA_ARGS__))
#define STRING(text) otf2_define_string(definitions, text)

// Strings have texts for keys, and all else numbers. Returns whether the number is new.
static bool assign(struct otf2_definitions *definitions, enum otf2_table table, const void *key,
                   uint32_t *number) {
  GHashTable *numbers = definitions->numbers[table];
  uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
  *number = known ? known - 1 : g_hash_table_size(numbers);
  if (!known)
    g_hash_table_insert(numbers, table == OTF2_STRINGS ? g_strdup(key) : (void *)key,
                        GUINT_TO_POINTER(*number + 1));
  return !known;
}

OTF2_StringRef otf2_define_string(struct otf2_definitions *definitions, const char *text) {
  uint32_t string;
  if (assign(definitions, OTF2_STRINGS, text, &string)) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    DEFINE(String, string, valid);
  }
  return string;
}

static const struct trace_site *find_site(const struct otf2_definitions *definitions, uint32_t id) {
  return definitions->model->trace->sites->pdata[id];
}

// A function is told apart by its site, and all else by name and category, which is its description.
OTF2_RegionRef otf2_define_region(struct otf2_definitions *definitions, const struct otf2_record *entry,
                                  const char *name, const char *category) {
  const struct trace_site *site =
      find_site(definitions, entry->caption.is_function ? entry->caption.site : 0);
  uint64_t key = site->id ? site->id : ((uint64_t)STRING(name) + 1) << 32 | STRING(category);
  uint32_t region;
  if (assign(definitions, OTF2_REGIONS, GSIZE_TO_POINTER(key), &region)) {
    OTF2_StringRef text = STRING(site->id ? site->function : name);
    OTF2_StringRef description = STRING(category);
    OTF2_StringRef file = site->id ? STRING(site->file) : OTF2_UNDEFINED_STRING;
    DEFINE(Region, region, text, text, description, entry->caption.role, entry->caption.paradigm,
           OTF2_REGION_FLAG_NONE, file, site->line, 0);
  }
  return region;
}

OTF2_SourceCodeLocationRef otf2_define_site(struct otf2_definitions *definitions, uint32_t site) {
  uint32_t number;
  if (assign(definitions, OTF2_SITES, GUINT_TO_POINTER(site), &number))
    DEFINE(SourceCodeLocation, number, STRING(find_site(definitions, site)->file),
           find_site(definitions, site)->line);
  return number;
}

OTF2_ParameterRef otf2_define_parameter(struct otf2_definitions *definitions, const char *name) {
  OTF2_StringRef text = STRING(name);
  uint32_t parameter;
  if (assign(definitions, OTF2_PARAMETERS, GUINT_TO_POINTER(text), &parameter))
    DEFINE(Parameter, parameter, text, OTF2_PARAMETER_TYPE_STRING);
  return parameter;
}

// A class of one member.
OTF2_MetricRef otf2_define_metric(struct otf2_definitions *definitions, uint32_t label, bool is_of_process) {
  uint32_t metric;
  if (assign(definitions, OTF2_METRICS, GSIZE_TO_POINTER((uint64_t)label << 1 | is_of_process), &metric)) {
    const struct trace_label *texts = definitions->model->trace->labels->pdata[label];
    OTF2_StringRef name = STRING(texts->name);
    OTF2_StringRef description = STRING(texts->category);
    DEFINE(MetricMember, metric, name, description, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_NEXT,
           OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, STRING(texts->unit));
    DEFINE(MetricClass, metric, 1, &metric, OTF2_METRIC_ASYNCHRONOUS,
           is_of_process ? OTF2_RECORDER_KIND_ABSTRACT : OTF2_RECORDER_KIND_CPU);
  }
  return metric;
}

const struct communicator *otf2_define_communicator(struct otf2_definitions *definitions, uint64_t id) {
  struct communicator *communicator = communicators_find(&definitions->communicators, id);
  if (!communicator) {
    communicator = communicators_add(&definitions->communicators, id);
    for (uint32_t rank = 0; rank < definitions->model->trace->rank_count; rank++)
      communicators_add_member(communicator, rank);
  }
  return communicator;
}

static void define_attributes(struct otf2_definitions *definitions) {
  static const OTF2_Type types[] = {[VALUE_SIGNED] = OTF2_TYPE_INT64,
                                    [VALUE_UNSIGNED] = OTF2_TYPE_UINT64,
                                    [VALUE_ADDRESS] = OTF2_TYPE_UINT64,
                                    [VALUE_FLAG] = OTF2_TYPE_UINT64,
                                    [VALUE_TEXT] = OTF2_TYPE_STRING};
  for (uint32_t key = 0; key < DETAIL_KEYS; key++) {
    const struct detail_description *detail = &detail_descriptions[key];
    OTF2_StringRef name = STRING(detail->key);
    DEFINE(Attribute, key, name, STRING(detail->description), types[detail->type]);
  }
  OTF2_StringRef name = STRING("SOURCE_CODE_LOCATION");
  DEFINE(Attribute, OTF2_ATTRIBUTE_SITE, name, STRING("the source line"), OTF2_TYPE_SOURCE_CODE_LOCATION);
}

// Node 0 is the machine.
static void define_ranks(struct otf2_definitions *definitions) {
  const struct trace *trace = definitions->model->trace;
  g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
  OTF2_StringRef machine = STRING("machine");
  OTF2_StringRef node_class = STRING("node");
  DEFINE(SystemTreeNode, 0, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
    const struct trace_process *process = trace_find_process(trace, rank);
    const char *host = process && *process->host ? process->host : "unknown host";
    uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(nodes, host));
    if (!node) {
      node = g_hash_table_size(nodes) + 1;
      g_hash_table_insert(nodes, (void *)host, GUINT_TO_POINTER(node));
      DEFINE(SystemTreeNode, node, STRING(host), node_class, 0);
    }
    g_autofree char *name = process ? model_process_name(process) : g_strdup_printf("rank %u", rank);
    DEFINE(LocationGroup, rank, STRING(name), OTF2_LOCATION_GROUP_TYPE_PROCESS, node,
           OTF2_UNDEFINED_LOCATION_GROUP);
  }
}

void otf2_definitions_start(struct otf2_definitions *definitions, uint64_t end) {
  const struct model *model = definitions->model;
  for (enum otf2_table table = 0; table < OTF2_TABLES; table++)
    definitions->numbers[table] = table == OTF2_STRINGS
                                      ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)
                                      : g_hash_table_new(NULL, NULL);
  uint64_t from = model->filter.from;
  uint64_t wall_time = model->trace->wall_time;
  DEFINE(ClockProperties, NANOSECONDS, from, MAX(end, from) - from + 1,
         wall_time ? wall_time + from : OTF2_UNDEFINED_TIMESTAMP);
  STRING("");
  DEFINE(Paradigm, OTF2_PARADIGM_MPI, STRING("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
  DEFINE(Paradigm, OTF2_PARADIGM_OPENMP, STRING("OpenMP"), OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
  DEFINE(Paradigm, OTF2_PARADIGM_PTHREAD, STRING("Pthread"), OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
  define_attributes(definitions);
  define_ranks(definitions);
}

static void define_group(struct otf2_definitions *definitions, OTF2_GroupRef self, OTF2_GroupType group_type,
                         OTF2_Paradigm paradigm, GArray *members) {
  DEFINE(Group, self, STRING(""), group_type, paradigm, OTF2_GROUP_FLAG_NONE, members->len,
         (void *)members->data);
  g_array_set_size(members, 0);
}

void otf2_definitions_finish(struct otf2_definitions *definitions) {
  enum { RANKS, THREAD_LOCATIONS, THREADS, FIRST_GROUP };
  const struct model *model = definitions->model;
  g_autoptr(GArray) members = g_array_new(false, false, sizeof(uint64_t));
  for (uint64_t rank = 0; rank < model->trace->rank_count; rank++)
    g_array_append_val(members, rank);
  define_group(definitions, RANKS, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, members);
  for (size_t i = 0; i < model->thread_count; i++) {
    uint64_t location = otf2_location_number(model->threads[i].rank, model->threads[i].position);
    g_array_append_val(members, location);
  }
  define_group(definitions, THREAD_LOCATIONS, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_PTHREAD, members);
  for (uint64_t i = 0; i < model->thread_count; i++)
    g_array_append_val(members, i);
  define_group(definitions, THREADS, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_PTHREAD, members);
  DEFINE(Comm, OTF2_ALL_THREADS, STRING("threads"), THREADS, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);

  for (guint i = 0; i < definitions->communicators.list->len; i++) {
    const struct communicator *communicator = definitions->communicators.list->pdata[i];
    for (guint j = 0; j < communicator->members->len; j++)
      g_array_append_vals(members, &(uint64_t){g_array_index(communicator->members, uint32_t, j)}, 1);
    define_group(definitions, FIRST_GROUP + i, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, members);
    g_autofree char *name = g_strdup_printf("communicator 0x%" PRIx64, communicator->id);
    DEFINE(Comm, otf2_communicator_number(communicator),
           STRING(communicator->id == WORLD_ID ? "MPI_COMM_WORLD" : name), FIRST_GROUP + i,
           OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
  }
  for (enum otf2_table table = 0; table < OTF2_TABLES; table++)
    g_hash_table_unref(definitions->numbers[table]);
}
