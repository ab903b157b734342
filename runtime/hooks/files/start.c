// Starts and ends the recording of files.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/guard.h"
#include "runtime/hooks/files/host.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/os/mode.h"
#include "runtime/process/job.h"

#include <stdlib.h>

// Runs just before the log closes. The C library would flush only afterwards, unrecorded.
static void at_exit(int status, void *unused) {
  (void)status, (void)unused;
  stream_flush_all(false);
  host_leave();
}

static void start(int count, char **arguments, char **environment) {
  (void)count;
  if (mode_get() == MODE_OFF)
    return;
  if (mode_get() == MODE_RECORD) {
    struct job job = job_identify(arguments, environment);
    host_join(job.rank, job.ranks);
  } else {
    guard_user_files();
  }
  descriptors_start();
  (void)on_exit(at_exit, NULL);
}

// The core's entry is linked first, and so has run.
__attribute__((section(".preinit_array"), used)) static void (*const preinit)(int, char **, char **) = start;
