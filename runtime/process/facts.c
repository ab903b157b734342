#include "runtime/process/facts.h"

#include "runtime/log/cpu_features.h"
#include "runtime/log/definitions.h"
#include "runtime/log/writer.h"
#include "runtime/os/system.h"
#include "runtime/process/addresses.h"
#include "runtime/process/options.h"

#include <limits.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

static void log_in_pieces(enum event_kind kind, struct bytes text) {
  _Static_assert(sizeof(struct event_argument) == sizeof(struct event_variable), "they have the same fields");
  do {
    size_t size = text.size < LOG_MAX_BYTES ? text.size : LOG_MAX_BYTES;
    writer_append_process(kind,
                          &(struct event_argument){.text = {text.data, size}, .continues = size < text.size});
    text = (struct bytes){text.data + size, text.size - size};
  } while (text.size);
}

static void log_variable(const char *variable) {
  char name[NAME_MAX + 1] = "";
  size_t name_size = strcspn(variable, "=");
  memcpy(name, variable, name_size < NAME_MAX ? name_size : NAME_MAX);
  bool is_withheld = options_list_matches(options.env_exclude, name);
  log_in_pieces(EVENT_variable, is_withheld ? (struct bytes){variable, name_size} : text_of(variable));
}

void facts_log(const struct job *job, char **arguments, char **environment, bool has_fixed_addresses) {
  struct utsname system = {0};
  struct rlimit stack = {0};
  struct timespec wall = {0};
  char directory[PATH_MAX] = "";
  char features[CPU_FEATURES_SIZE];
  OS_CALL(uname, &system);
  OS_CALL(getrlimit, RLIMIT_STACK, &stack);
  OS_CALL(getcwd, directory, sizeof directory);
  cpu_features_list(features);
  OS_CALL(clock_gettime, CLOCK_REALTIME, &wall);
  writer_append_process(EVENT_process, &(struct event_process){.rank = job->rank,
                                                               .ranks = job->ranks,
                                                               .launcher = text_of(job->launcher),
                                                               .pid = (uint64_t)OS_CALL(getpid),
                                                               .host = text_of(system.nodename),
                                                               .directory = text_of(directory),
                                                               .wall_time = (uint64_t)wall.tv_sec * SECOND +
                                                                            (uint64_t)wall.tv_nsec,
                                                               .stack_limit = stack.rlim_cur,
                                                               .stack_start = addresses_choose_stack_start(),
                                                               .fixed_addresses = has_fixed_addresses,
                                                               .cpu_features = text_of(features)});
  for (; *arguments; arguments++)
    log_in_pieces(EVENT_argument, text_of(*arguments));
  for (; *environment; environment++)
    log_variable(*environment);
}
