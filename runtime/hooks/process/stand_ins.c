#include "runtime/hooks/process/stand_ins.h"

#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/process/relay.h"
#include "runtime/hooks/process/spool.h"
#include "runtime/os/system.h"
#include "runtime/process/facts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

enum { SEARCHED_DESCRIPTORS = 1024, MAX_REPLACED = 16 };

struct stand_ins {
  size_t channel_count;
  struct channel channels[RELAY_MAX_CHANNELS];
  struct stat destinations[RELAY_MAX_CHANNELS];
  int inputs[RELAY_MAX_CHANNELS];
  size_t count;
  struct {
    int number;
    int input;
  } replaced[MAX_REPLACED];
};

static void lose(enum loss loss) {
  if (spool)
    spool_lose(loss);
  else
    hook_unsupported("a helper command's output");
}

static bool is_console(int number) {
  enum target_kind kind = descriptors_glance(number)->kind;
  return kind == TARGET_STDOUT || kind == TARGET_STDERR;
}

static bool is_inherited(int number) { return OS_CALL(fcntl, number, F_GETFD) == 0; }

// Open MPI gives a rank a terminal that controls no session and only carries output, so a like one will do.
static bool open_like_launchers_terminal(int number, int ends[2]) {
  struct termios modes = {0};
  struct winsize size = {0};
  if (!*facts_job()->launcher || OS_CALL(ioctl, number, TCGETS, &modes) != 0 ||
      OS_CALL(ioctl, number, TIOCGSID, &(pid_t){0}) == 0)
    return false;
  ends[0] = (int)OS_CALL(open, "/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
  OS_CALL(ioctl, ends[0], TIOCSPTLCK, &(int){0});
  ends[1] = (int)OS_CALL(ioctl, ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
  modes.c_oflag &= ~OPOST; // the real one does that
  OS_CALL(ioctl, number, TIOCGWINSZ, &size);
  OS_CALL(ioctl, ends[1], TIOCSWINSZ, &size);
  if (OS_CALL(ioctl, ends[1], TCSETS, &modes) == 0)
    return true;
  OS_CALL(close, ends[0]);
  OS_CALL(close, ends[1]);
  return false;
}

// Descriptors with one destination share a channel, which keeps their order. Returns its input, or -1.
static int find_input(struct stand_ins *set, int number) {
  enum { MEMORY_DEVICES = 1, NULL_DEVICE = 3 };
  struct stat status = {0};
  OS_CALL(fstat, number, &status);
  size_t index = 0;
  for (; index < set->channel_count; index++)
    if (set->destinations[index].st_dev == status.st_dev && set->destinations[index].st_ino == status.st_ino)
      return set->inputs[index];
  int ends[2] = {-1, -1};
  bool is_device = S_ISCHR(status.st_mode) && status.st_rdev != makedev(MEMORY_DEVICES, NULL_DEVICE);
  if (!spool || index == RELAY_MAX_CHANNELS ||
      !(is_device ? open_like_launchers_terminal(number, ends) : OS_CALL(pipe2, ends, O_CLOEXEC) == 0)) {
    lose(is_device ? LOSS_DEVICE : LOSS_LIMIT);
    return -1;
  }
  OS_CALL(fcntl, ends[0], F_SETFL, O_NONBLOCK);
  set->channels[index] = (struct channel){
      ends[0], number, descriptors_glance(number)->kind == TARGET_STDOUT ? STDOUT_FILENO : STDERR_FILENO};
  set->destinations[index] = status;
  set->channel_count++;
  return set->inputs[index] = ends[1];
}

static void open_set(struct stand_ins *set, bool will_exec) {
  for (int number = 0; number < SEARCHED_DESCRIPTORS; number++) {
    int input = is_console(number) && is_inherited(number) ? find_input(set, number) : -1;
    if (input >= 0 && set->count == MAX_REPLACED)
      lose(LOSS_LIMIT);
    else if (input >= 0)
      set->replaced[set->count++] = (__typeof__(*set->replaced)){number, input};
  }
  if (set->count && !relay_start(set->channels, set->channel_count, will_exec)) {
    lose(LOSS_LIMIT);
    set->count = 0;
  }
  for (size_t i = 0; i < set->channel_count; i++)
    OS_CALL(close, set->channels[i].source);
}

static void close_set(const struct stand_ins *set) {
  for (size_t i = 0; i < set->channel_count; i++)
    OS_CALL(close, set->inputs[i]);
}

void stand_ins_install(void) {
  struct stand_ins set = {0};
  open_set(&set, true);
  for (size_t i = 0; i < set.count; i++)
    OS_CALL(dup2, set.replaced[i].input, set.replaced[i].number);
  close_set(&set);
}

// The C library's struct __spawn_action. It has no call that puts an action before the others.
struct file_action {
  enum { ACTION_CLOSE, ACTION_DUP2 } kind;
  _Alignas(void *) int from;
  int to;
  void *rest[2];
};

// The result borrows the program's actions, so only its array is to be freed. That is null if memory is
// short.
static posix_spawn_file_actions_t prepend(const struct stand_ins *set,
                                          const posix_spawn_file_actions_t *own) {
  size_t own_count = own ? (size_t)own->__used : 0;
  int count = (int)(set->count + own_count);
  struct file_action *actions = REAL(calloc)((size_t)count + 1, sizeof *actions);
  for (size_t i = 0; actions && i < set->count; i++)
    actions[i] = (struct file_action){
        .kind = ACTION_DUP2, .from = set->replaced[i].input, .to = set->replaced[i].number};
  for (size_t i = 0; actions && i < own_count; i++) {
    struct file_action action = actions[set->count + i] = ((const struct file_action *)own->__actions)[i];
    if (action.kind == ACTION_DUP2 && is_console(action.from) && !is_inherited(action.from))
      lose(LOSS_LIMIT);
  }
  return (posix_spawn_file_actions_t){.__allocated = count, .__used = count, .__actions = (void *)actions};
}

int stand_ins_spawn(struct spawn_request request) {
  struct stand_ins set = {0};
  open_set(&set, false);
  posix_spawn_file_actions_t actions = prepend(&set, request.actions);
  if (!actions.__actions)
    lose(LOSS_LIMIT);
  int error = request.function(request.child, request.file, actions.__actions ? &actions : request.actions,
                               request.attributes, request.arguments, request.environment);
  REAL(free)(actions.__actions);
  close_set(&set);
  return error;
}
