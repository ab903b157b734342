#include "runtime/hooks/process/module_checks.h"

#include "runtime/hooks/process/module_notes.h"
#include "runtime/hooks/process/recorded_modules.h"
#include "runtime/log/format.h"
#include "runtime/order/thread.h"
#include "runtime/order/unsupported.h"
#include "runtime/process/modules.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/recording.h"

// Libraries whose threads, synchronisation or messages no wrapper covers.
static const struct {
  const char *file_prefix;
  const char *feature;
} unsupported_libraries[] = {{"libgomp.", "OpenMP through libgomp"},
                             {"libmpich.", "an MPI other than Open MPI"}};

// The executable defines this itself if it has the MPI wrappers.
extern __attribute__((weak, visibility("default"))) int MPI_Init(int *count, char ***arguments);

void module_warn_if_unsupported(const struct dl_phdr_info *info) {
  for (size_t i = 0; i < sizeof unsupported_libraries / sizeof unsupported_libraries[0]; i++)
    if (module_is_named(info, unsupported_libraries[i].file_prefix))
      unsupported_note(unsupported_libraries[i].feature);
  if (module_is_named(info, "libmpi.") && !modules_is_instrumented((uintptr_t)MPI_Init))
    unsupported_note("MPI in an executable that was linked without --mpi");
}

void module_warn_if_unchecked(const struct dl_phdr_info *info) {
  // Plain code may be mixed in on purpose, and gets no warning however it was linked.
  unsigned parts = module_notes_unchecked_parts(info) & ~PARTRACE_NOTE_ONLY_LINKED;
  if (!parts)
    return;
  const char *cause = parts & PARTRACE_NOTE_SYNC ? "a data race in code built with -fparallel-trace=sync; to "
                                                   "record races, rebuild with -fparallel-trace=full"
                                                 : "a data race in code on an ignorelist; to record all "
                                                   "races, rebuild with -fparallel-trace=full and no list";
  divergence_suspect(cause);
  if (recording.rank == 0)
    os_message("data races are not covered in %s: the replay may differ after %s",
               *info->dlpi_name ? info->dlpi_name : "the program", cause);
}

// `partrace replay` has checked the files that the program starts with, but dlopen may find any.
void module_check_build(const struct dl_phdr_info *info, uintptr_t start) {
  if (thread_self && recording.is_whole &&
      !recorded_modules_have(module_notes_find(info, "GNU", NT_GNU_BUILD_ID))) {
    os_message("cannot replay: the program loads %s, which is not the build that was recorded",
               info->dlpi_name);
    os_exit(STATUS_BAD_TRACE);
  }
  if (!recording_had_module_at(start))
    divergence_suspect("the program or a library is loaded at another address than it was");
}
