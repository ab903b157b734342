#include "runtime/probes/notes.h"

#include "runtime/log/definitions.h"
#include "runtime/os/system.h"
#include "runtime/replay/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sysexits.h>

enum { LARGEST_CHUNK = 1 << 20 };

static _Atomic uint64_t notes_size;

static void require(long result) {
  if (result >= 0)
    return;
  os_message("cannot note the added calls in %s: %s", recording.session_folder, os_error_text((int)result));
  os_exit(EX_IOERR);
}

static int open_file(const char *pattern) {
  char name[NAME_MAX];
  char path[PATH_MAX];
  (void)snprintf(name, sizeof name, pattern, recording.rank);
  (void)snprintf(path, sizeof path, "%s/%s", recording.session_folder, name);
  int descriptor = os_open(path, O_RDWR | O_CREAT);
  require(descriptor);
  return descriptor;
}

void notes_close(struct notes *notes) {
  if (notes->chunk)
    os_unmap(notes->chunk, notes->size);
  notes->chunk = NULL;
}

// Writing claims the blocks, so that a full disk is an error and no SIGBUS.
static void start_chunk(struct notes *notes) {
  static char zeros[LARGEST_CHUNK];
  notes_close(notes);
  notes->size = !notes->size ? REFINEMENT_PAGE : notes->size < LARGEST_CHUNK ? 2 * notes->size : notes->size;
  uint64_t offset = atomic_fetch_add(&notes_size, notes->size);
  if (offset + notes->size > REFINEMENT_MAX_NOTES_SIZE) {
    os_message(
        "the added calls of rank %u need more than %llu GiB; choose functions that are called less often",
        recording.rank, REFINEMENT_MAX_NOTES_SIZE >> 30);
    os_exit(EX_IOERR);
  }
  int descriptor = open_file(REFINEMENT_NOTES_FILE);
  require(os_write_at(descriptor, zeros, notes->size, offset));
  notes->chunk = os_map_file(descriptor, offset, notes->size, true);
  OS_CALL(close, descriptor);
  if (!notes->chunk)
    require(-ENOMEM);
  else
    notes->chunk[0] = (struct refinement_note){notes->size, NOTE_CHUNK, notes->thread};
  notes->count = 1;
}

void notes_add(struct notes *notes, enum refinement_note_kind kind, uint64_t value, uint64_t clock) {
  if (notes->count * sizeof *notes->chunk == notes->size)
    start_chunk(notes);
  notes->chunk[notes->count++] = (struct refinement_note){clock, kind, value};
}

void notes_define(const struct partrace_site *function, uint64_t number) {
  static uint64_t file_size;
  struct bytes file = site_text(&function->file);
  struct bytes name = site_text(&function->function);
  struct refinement_site site = {number, function->line, function->column, (uint32_t)file.size,
                                 (uint32_t)name.size};
  const struct bytes pieces[] = {{(const char *)&site, sizeof site}, file, name};
  int descriptor = open_file(REFINEMENT_SITES_FILE);
  for (size_t i = 0; i < sizeof pieces / sizeof *pieces; file_size += pieces[i++].size)
    require(os_write_at(descriptor, pieces[i].data, pieces[i].size, file_size));
  OS_CALL(close, descriptor);
}

void notes_publish(void) {
  int descriptor = open_file(REFINEMENT_NOTES_FILE);
  require(OS_CALL(fdatasync, descriptor));
  OS_CALL(close, descriptor);
}
