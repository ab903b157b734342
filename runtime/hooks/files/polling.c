// Pipes, event counters, timers and watches, and waiting for descriptors. Replay makes none of them.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/libc/redirected.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

// Programs pass their limit on descriptors with sets of the usual size, which the kernel forgives.
static int bounded_count(int count) {
  int error = errno;
  bool is_excessive = count > FD_SETSIZE && wrapper_is_hooked(CALL_select) &&
                      descriptors_control(count - 1, F_GETFD, NULL) < 0;
  errno = error;
  return is_excessive ? FD_SETSIZE : count;
}

// One row for select or pselect.
#define SELECT(name, last_parameters, last_arguments, ...)                                                   \
  DEFINE_WRAPPER(int, name,                                                                                  \
                 (int count, fd_set *reading, fd_set *writing, fd_set *failing, UNPACK last_parameters)) {   \
    struct input input;                                                                                      \
    count = bounded_count(count);                                                                            \
    if (!input_enter(&input, CALL_select, count))                                                            \
      return NEXT(name)(count, reading, writing, failing, UNPACK last_arguments);                            \
    size_t size = count > 0 ? __builtin_align_up((size_t)count, NFDBITS) / CHAR_BIT : 0;                     \
    INPUT_UPDATES(reading, size);                                                                            \
    INPUT_UPDATES(writing, size);                                                                            \
    INPUT_UPDATES(failing, size);                                                                            \
    __VA_ARGS__;                                                                                             \
    INPUT_RECEIVES;                                                                                          \
    return (int)input_leave(                                                                                 \
        &input, hook_replaying() ? 0 : NEXT(name)(count, reading, writing, failing, UNPACK last_arguments)); \
  }

// clang-format off
INPUT(int, pipe, (int *ends), (ends), 0, INPUT_FILLS(ends, 2 * sizeof *ends))
INPUT_AS(pipe, int, pipe2, (int *ends, int flags), (ends, flags), flags, INPUT_FILLS(ends, 2 * sizeof *ends))
INPUT(int, eventfd, (unsigned value, int flags), (value, flags), flags, )
INPUT(int, signalfd, (int number, const sigset_t *signals, int flags), (number, signals, flags), flags, )
INPUT(int, timerfd_create, (int clock, int flags), (clock, flags), flags, )
INPUT(int, timerfd_settime, (int number, int flags, const struct itimerspec *setting, struct itimerspec *old),
      (number, flags, setting, old), flags, INPUT_FILLS(old, sizeof *old), INPUT_SENDS)
INPUT(int, timerfd_gettime, (int number, struct itimerspec *setting), (number, setting), 0,
      INPUT_FILLS(setting, sizeof *setting))
INPUT(int, inotify_init, (void), (), 0, )
INPUT_AS(inotify_init, int, inotify_init1, (int flags), (flags), flags, )
INPUT(int, inotify_add_watch, (int number, const char *path, uint32_t mask), (number, path, mask), mask, )
INPUT(int, inotify_rm_watch, (int number, int watch), (number, watch), watch, )

INPUT(int, poll, (struct pollfd *watched, nfds_t count, int timeout), (watched, count, timeout), count,
      INPUT_UPDATES(watched, count * sizeof *watched), INPUT_RECEIVES)
INPUT_AS(poll, int, ppoll, (struct pollfd *watched, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
         (watched, count, timeout, mask), count, INPUT_UPDATES(watched, count * sizeof *watched), INPUT_RECEIVES)
FORTIFIED(int, poll, (struct pollfd *watched, nfds_t count, int timeout, size_t capacity), (watched, count, timeout),
          count * sizeof *watched)
FORTIFIED(int, ppoll,
          (struct pollfd *watched, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t capacity),
          (watched, count, timeout, mask), count * sizeof *watched)
SELECT(select, (struct timeval *timeout), (timeout), INPUT_UPDATES(timeout, sizeof *timeout))
SELECT(pselect, (const struct timespec *timeout, const sigset_t *mask), (timeout, mask), )
INPUT(int, epoll_create, (int size), (size), 0, )
INPUT_AS(epoll_create, int, epoll_create1, (int flags), (flags), flags, )
INPUT(int, epoll_ctl, (int poller, int operation, int number, struct epoll_event *event),
      (poller, operation, number, event), operation, INPUT_SENDS)
INPUT(int, epoll_wait, (int poller, struct epoll_event *events, int count, int timeout),
      (poller, events, count, timeout), count, INPUT_COUNTED(events, count, sizeof *events), INPUT_RECEIVES)
INPUT_AS(epoll_wait, int, epoll_pwait,
         (int poller, struct epoll_event *events, int count, int timeout, const sigset_t *mask),
         (poller, events, count, timeout, mask), count, INPUT_COUNTED(events, count, sizeof *events), INPUT_RECEIVES)
INPUT_AS(epoll_wait, int, epoll_pwait2,
         (int poller, struct epoll_event *events, int count, const struct timespec *timeout, const sigset_t *mask),
         (poller, events, count, timeout, mask), count, INPUT_COUNTED(events, count, sizeof *events), INPUT_RECEIVES)
// clang-format on
