#include "runtime/probes/resources.h"

#include "runtime/log/writer.h"
#include "runtime/os/own_traffic.h"
#include "runtime/probes/labels.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum resource {
#define RESOURCE(id, name, unit, description) RESOURCE_##id,
#include "runtime/probes/resources.def"
#undef RESOURCE
  RESOURCE_COUNT
};

static const struct {
  const char *name;
  const char *unit;
} descriptions[] = {
#define RESOURCE(id, name, unit, description) {name, unit},
#include "runtime/probes/resources.def"
#undef RESOURCE
};

#define UNKNOWN INT64_MIN
enum { TEXT_SIZE = 1024 };

static int memory_file, traffic_file, status_file;
static bool has_baseline;
static int64_t baseline[RESOURCE_COUNT];
static int64_t logged[RESOURCE_COUNT];

void resources_forget(void) { has_baseline = false; }

void resources_open(void) {
  // Once the main thread has ended, the process's own entry shows no memory.
  memory_file = os_open("/proc/thread-self/statm", O_RDONLY);
  traffic_file = os_open("/proc/self/io", O_RDONLY);
  status_file = os_open("/proc/self/stat", O_RDONLY);
}

// Empty if it cannot be read.
static void read_text(int descriptor, char text[TEXT_SIZE]) {
  long size = OS_CALL(pread64, descriptor, text, TEXT_SIZE - 1, 0);
  size = size < 0 ? 0 : size;
  text[size] = '\0';
  own_bytes_read += (uint64_t)size;
}

static int64_t number_after(const char *text, const char *label) {
  const char *found = strstr(text, label);
  return found ? strtoll(found + strlen(label), NULL, 10) : UNKNOWN;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec time = {0};
  OS_CALL(clock_gettime, clock, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static void measure_usage(int64_t *values) {
  struct rusage all = {0};
  struct rusage own = {0};
  OS_CALL(getrusage, RUSAGE_SELF, &all);
  OS_CALL(getrusage, RUSAGE_THREAD, &own);
  values[RESOURCE_voluntary_switches] = all.ru_nvcsw - own.ru_nvcsw;
  values[RESOURCE_involuntary_switches] = all.ru_nivcsw - own.ru_nivcsw;
  values[RESOURCE_minor_faults] = all.ru_minflt - own.ru_minflt;
  values[RESOURCE_major_faults] = all.ru_majflt - own.ru_majflt;
  values[RESOURCE_cpu_time] = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  values[RESOURCE_cpu_time] -= read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void measure_memory_and_traffic(int64_t *values) {
  char text[TEXT_SIZE];
  read_text(memory_file, text);
  int64_t pages = number_after(text, " ");
  values[RESOURCE_resident_memory] = pages == UNKNOWN ? UNKNOWN : pages * OS_PAGE_SIZE;
  int64_t own_read = (int64_t)own_bytes_read;
  read_text(traffic_file, text);
  int64_t read = number_after(text, "rchar:");
  int64_t written = number_after(text, "wchar:");
  values[RESOURCE_bytes_read] = read == UNKNOWN ? UNKNOWN : read - own_read;
  values[RESOURCE_bytes_written] = written == UNKNOWN ? UNKNOWN : written - (int64_t)own_bytes_written;
}

void resources_sample(bool logs_all) {
  int64_t values[RESOURCE_COUNT];
  measure_usage(values);
  measure_memory_and_traffic(values);
  for (enum resource id = 0; id < RESOURCE_COUNT; id++) {
    if (values[id] == UNKNOWN)
      continue;
    bool is_level = id == RESOURCE_resident_memory;
    if (!has_baseline) {
      baseline[id] = is_level ? 0 : values[id];
      logged[id] = 0;
    }
    int64_t value = values[id] - baseline[id];
    // What is subtracted is measured a moment later, so a total may seem to fall.
    if (!is_level && value < logged[id])
      value = logged[id];
    if (!logs_all && value == logged[id])
      continue;
    logged[id] = value;
    uint64_t label = labels_number(LABEL_RESOURCE, descriptions[id].name, descriptions[id].unit);
    writer_append_process(EVENT_counter, &(struct event_counter){.label = label, .value = value});
  }
  has_baseline = true;
}

// `field` is in the text of /proc/self/stat. Null past its end.
static const char *skip_fields(const char *field, int count) {
  for (; field && count; count--)
    field = strchr(field + 1, ' ');
  return field;
}

// The main thread counts until the process ends, as a zombie.
bool resources_show_no_other_thread(int *status) {
  enum { NAME_FIELD = 2, THREADS_FIELD = 20, STATUS_FIELD = 52 };
  char text[TEXT_SIZE];
  read_text(status_file, text);
  const char *name_end = strrchr(text, ')');
  if (!name_end || strncmp(name_end, ") Z", strlen(") Z")) != 0)
    return false;
  const char *threads = skip_fields(name_end, THREADS_FIELD - NAME_FIELD);
  const char *ending = skip_fields(name_end, STATUS_FIELD - NAME_FIELD);
  *status = ending ? (int)strtol(ending, NULL, 10) : 0;
  return threads && strtol(threads, NULL, 10) == 2;
}
