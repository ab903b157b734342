#include "runtime/process/facts.h"

#include "runtime/log/cpu_features.h"
#include "runtime/log/definitions.h"
#include "runtime/log/writer.h"
#include "runtime/os/system.h"
#include "runtime/process/addresses.h"
#include "runtime/process/fork_family.h"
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
    if (!family_is_child())
      addresses_keep_string(kind, (struct bytes){text.data, size}, size < text.size);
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

static struct job own_job;
static char **own_arguments;
static bool has_fixed_addresses;

const struct job *facts_job(void) { return &own_job; }

static void log_process(const struct job *job, uintptr_t stack_start) {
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
                                                               .stack_start = stack_start,
                                                               .fixed_addresses = has_fixed_addresses,
                                                               .cpu_features = text_of(features)});
  for (char **argument = own_arguments; *argument; argument++)
    log_in_pieces(EVENT_argument, text_of(*argument));
}

void facts_log_child(void) { log_process(&(struct job){.launcher = "", .ranks = 1}, 0); }

void facts_log(const struct job *job, char **arguments, char **environment, bool are_addresses_fixed) {
  own_job = *job;
  own_arguments = arguments;
  has_fixed_addresses = are_addresses_fixed;
  log_process(job, addresses_choose_stack_start());
  for (; *environment; environment++)
    log_variable(*environment);
}
