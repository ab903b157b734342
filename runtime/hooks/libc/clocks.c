// Clocks, resource usage and sleeps. Replay reads no clock and skips every sleep.
#include "runtime/hooks/libc/input.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

// The id of a thread's or process's CPU clock is negative, and holds its kernel id, which varies.
static uint64_t clock_argument(clockid_t id) { return id < 0 ? UINT32_MAX : (uint64_t)id; }

// clang-format off
INPUT(int, clock_gettime, (clockid_t id, struct timespec *now), (id, now), clock_argument(id),
      INPUT_FILLS(now, sizeof *now))
INPUT(int, clock_getres, (clockid_t id, struct timespec *step), (id, step), clock_argument(id),
      INPUT_FILLS(step, sizeof *step))
INPUT(int, gettimeofday, (struct timeval *now, void *zone), (now, zone), 0,
      INPUT_FILLS(now, sizeof *now), INPUT_FILLS(zone, sizeof(struct timezone)))
INPUT(time_t, time, (time_t *now), (now), 0, INPUT_FILLS(now, sizeof *now))
INPUT(int, timespec_get, (struct timespec *now, int base), (now, base), base, INPUT_FILLS(now, sizeof *now))
INPUT_AS(gettimeofday, int, ftime, (struct timeb *now), (now), 0, INPUT_FILLS(now, sizeof *now))
INPUT(int, adjtimex, (struct timex *state), (state), 0, INPUT_UPDATES(state, sizeof *state))
WRAPPER_ALIAS(ntp_adjtime, adjtimex)
INPUT_AS(adjtimex, int, ntp_gettimex, (struct ntptimeval *now), (now), 0, INPUT_FILLS(now, sizeof *now))
INPUT(int, clock_getcpuclockid, (pid_t process, clockid_t *id), (process, id), 0, INPUT_UPDATES(id, sizeof *id))
INPUT_AS(clock_getcpuclockid, int, pthread_getcpuclockid, (pthread_t thread, clockid_t *id), (thread, id), 0,
         INPUT_UPDATES(id, sizeof *id))
INPUT(clock_t, clock, (void), (), 0, )
INPUT(clock_t, times, (struct tms *usage), (usage), 0, INPUT_FILLS(usage, sizeof *usage))
INPUT(int, getrusage, (int who, struct rusage *usage), (who, usage), who, INPUT_FILLS(usage, sizeof *usage))

INPUT(unsigned, sleep, (unsigned seconds), (seconds), seconds, INPUT_WAITS)
INPUT(int, usleep, (useconds_t microseconds), (microseconds), microseconds, INPUT_WAITS)
INPUT(int, nanosleep, (const struct timespec *length, struct timespec *rest), (length, rest), 0,
      INPUT_BUFFER(rest, sizeof *rest, EXTENT_IF_FAILED, 1), INPUT_WAITS)
INPUT(int, thrd_sleep, (const struct timespec *length, struct timespec *rest), (length, rest), 0,
      INPUT_BUFFER(rest, sizeof *rest, EXTENT_IF_FAILED, 1), INPUT_WAITS)
INPUT(int, clock_nanosleep, (clockid_t id, int flags, const struct timespec *length, struct timespec *rest),
      (id, flags, length, rest), clock_argument(id),
      INPUT_BUFFER(rest, flags & TIMER_ABSTIME ? 0 : sizeof *rest, EXTENT_IF_FAILED, 1), INPUT_WAITS)
// clang-format on
