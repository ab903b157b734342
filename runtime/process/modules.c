#include "runtime/process/modules.h"

#include "runtime/hooks/process/recorded_modules.h"
#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/lock.h"
#include "runtime/process/folder.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/recording.h"
#include "runtime/shim/note.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_MODULES = 4096, MAX_BUILD_ID = 64 };

struct module {
  uintptr_t start;
  _Atomic uintptr_t end; // equals `start` once it is unloaded
  uint64_t name_hash;
  const struct module_note *note; // null unless instrumented
};

// Entries are complete before they are counted, so readers need no lock.
struct module_list {
  _Atomic size_t count;
  struct module items[MAX_MODULES];
};

static struct module_list all_modules, program_modules;
static struct lock lock;

// Libraries whose threads and synchronisation no wrapper covers.
static const struct {
  const char *file_prefix;
  const char *feature;
} unsupported_libraries[] = {{"libgomp.", "OpenMP through libgomp"}};

// The executable defines this itself if it has the MPI wrappers.
extern __attribute__((weak, visibility("default"))) int MPI_Init(int *count, char ***arguments);

static struct module *find(struct module_list *list, uintptr_t address) {
  for (struct module *module = list->items, *end = module + list->count; module != end; module++)
    if (address >= module->start && address < module->end)
      return module;
  return NULL;
}

bool modules_is_program(uintptr_t address) { return find(&program_modules, address); }

bool modules_is_executable(uintptr_t address) {
  return find(&program_modules, address) == program_modules.items;
}

bool modules_is_instrumented(uintptr_t address) {
  const struct module *module = find(&program_modules, address);
  return module && module->note;
}

static void add(struct module_list *list, const struct module *module) {
  if (list->count == MAX_MODULES)
    return;
  list->items[list->count] = *module;
  list->count++;
}

void modules_forget(const void *address_inside) {
  struct module *module = find(&program_modules, (uintptr_t)address_inside);
  if (!module)
    return;
  definitions_remove_sites(site_reference(&module->note->first_site));
  module->end = module->start;
  module->name_hash = 0;
  for (size_t i = 0; i < all_modules.count; i++)
    if (all_modules.items[i].start == module->start)
      all_modules.items[i].name_hash = 0;
}

static size_t pad(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

static struct bytes find_note(const struct dl_phdr_info *info, const char *name, uint32_t type) {
  for (const Elf64_Phdr *segment = info->dlpi_phdr; segment != info->dlpi_phdr + info->dlpi_phnum;
       segment++) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    const char *notes = (const char *)(info->dlpi_addr + segment->p_vaddr);
    for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
      size_t contents = pad(at + sizeof *note + note->n_namesz, alignment);
      if (note->n_type == type && note->n_namesz == strlen(name) + 1 &&
          strcmp((const char *)(note + 1), name) == 0)
        return (struct bytes){notes + contents, note->n_descsz};
      at = pad(contents + note->n_descsz, alignment);
    }
  }
  return (struct bytes){0};
}

// A sum of `enum partrace_note`.
static unsigned unchecked_parts(const struct dl_phdr_info *info) {
  return (find_note(info, PARTRACE_NOTE_NAME, PARTRACE_NOTE_SYNC).data ? PARTRACE_NOTE_SYNC : 0) |
         (find_note(info, PARTRACE_NOTE_NAME, PARTRACE_NOTE_IGNORED).data ? PARTRACE_NOTE_IGNORED : 0);
}

static void warn_if_unchecked(const struct dl_phdr_info *info) {
  unsigned parts = unchecked_parts(info);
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

static int copy_file(const char *source_path, int destination) {
  struct stat status = {0};
  int source = os_open(source_path, O_RDONLY);
  long result = source < 0 ? source : OS_CALL(fstat, source, &status);
  if (result == 0 && !os_file_may_reach((uint64_t)status.st_size))
    result = -EFBIG;
  for (long left = status.st_size; result >= 0 && left > 0; left -= result)
    if ((result = OS_CALL(sendfile, destination, source, NULL, left)) == 0)
      result = -EIO;
  OS_CALL(close, source);
  return result < 0 ? (int)result : 0;
}

// One rank makes the copy. It gets its name only once it is whole.
static void keep_copy(const char *source, const char *name) {
  static char path[PATH_MAX], draft[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" TRACE_MODULE_FOLDER, folder_path());
  OS_CALL(mkdir, path, 0700);
  (void)snprintf(path, sizeof path, "%s/" TRACE_MODULE_FOLDER "/%s", folder_path(), name);
  (void)snprintf(draft, sizeof draft, "%s/" TRACE_MODULE_FOLDER "/%s.part", folder_path(), name);
  int descriptor = OS_CALL(access, path, F_OK) == 0 ? -EEXIST : os_open(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (descriptor == -EEXIST)
    return;
  int error = descriptor < 0 ? descriptor : copy_file(source, descriptor);
  OS_CALL(fchmod, descriptor, 0700);
  OS_CALL(close, descriptor);
  if (!error)
    error = (int)OS_CALL(rename, draft, path);
  if (error) {
    OS_CALL(unlink, draft);
    writer_stop("cannot keep a copy of %s in %s: %s", source, folder_path(), os_error_text(error));
  }
}

// A library keeps the name that it was loaded by, which replay must supply again.
static void find_path(const struct dl_phdr_info *info, char *path) {
  long size = 0;
  if (!*info->dlpi_name && getauxval(AT_BASE)) {
    size = OS_CALL(readlink, "/proc/self/exe", path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    return;
  }
  const char *name = *info->dlpi_name ? info->dlpi_name : (const char *)getauxval(AT_EXECFN);
  if (*name != '/' && (size = OS_CALL(getcwd, path, PATH_MAX / 2)) > 0)
    path[size - 1] = '/';
  size = size > 0 ? size : 0;
  (void)snprintf(path + size, (size_t)(PATH_MAX - size), "%s", name);
}

static void log_module(const struct dl_phdr_info *info, const struct module *module) {
  static char path[PATH_MAX];
  char copy[2 * MAX_BUILD_ID + 1] = "";
  find_path(info, path);
  struct bytes id = find_note(info, "GNU", NT_GNU_BUILD_ID);
  if (module->note) {
    uint64_t path_hash = XXH3_64bits(path, strlen(path));
    struct bytes name =
        id.size && id.size <= MAX_BUILD_ID ? id : (struct bytes){(char *)&path_hash, sizeof path_hash};
    for (size_t i = 0; i < name.size; i++)
      (void)snprintf(copy + 2 * i, 3, "%02x", (uint8_t)name.data[i]);
    keep_copy(!*info->dlpi_name && getauxval(AT_BASE) ? "/proc/self/exe" : path, copy);
  }
  writer_append_process(EVENT_module,
                        &(struct event_module){.path = text_of(path),
                                               .bias = info->dlpi_addr,
                                               .start = module->start,
                                               .end = module->end,
                                               .build_id = id,
                                               .instrumented = (module->note != NULL) | unchecked_parts(info),
                                               .copy = text_of(copy)});
}

static bool is_named(const struct dl_phdr_info *info, const char *prefix) {
  const char *slash = strrchr(info->dlpi_name, '/');
  return strncmp(slash ? slash + 1 : info->dlpi_name, prefix, strlen(prefix)) == 0;
}

static void warn_if_unsupported(const struct dl_phdr_info *info) {
  for (size_t i = 0; i < sizeof unsupported_libraries / sizeof unsupported_libraries[0]; i++)
    if (is_named(info, unsupported_libraries[i].file_prefix))
      unsupported_note(unsupported_libraries[i].feature);
  if ((is_named(info, "libmpi.") && !modules_is_instrumented((uintptr_t)MPI_Init)) ||
      is_named(info, "libmpich."))
    unsupported_note("MPI, unless the executable is linked with Open MPI (--mpi),");
}

static struct module describe(const struct dl_phdr_info *info) {
  struct module module = {.start = UINTPTR_MAX,
                          .name_hash = XXH3_64bits(info->dlpi_name, strlen(info->dlpi_name))};
  for (const Elf64_Phdr *segment = info->dlpi_phdr; segment != info->dlpi_phdr + info->dlpi_phnum;
       segment++) {
    if (segment->p_type != PT_LOAD)
      continue;
    if (module.start == UINTPTR_MAX)
      module.start = info->dlpi_addr + segment->p_vaddr;
    module.end = info->dlpi_addr + segment->p_vaddr + segment->p_memsz;
  }
  module.note = (const struct module_note *)find_note(info, NOTE_NAME, 1).data;
  return module;
}

static bool is_known(const struct module *module) {
  for (size_t i = 0; i < all_modules.count; i++)
    if (all_modules.items[i].start == module->start && all_modules.items[i].name_hash == module->name_hash)
      return true;
  return false;
}

// `partrace replay` has checked the files that the program starts with, but dlopen may find any.
static void check_module(const struct dl_phdr_info *info, const struct module *module) {
  if (thread_self && recording.is_whole && !recorded_modules_have(find_note(info, "GNU", NT_GNU_BUILD_ID))) {
    os_message("cannot replay: the program loads %s, which is not the build that was recorded",
               info->dlpi_name);
    os_exit(STATUS_BAD_TRACE);
  }
  if (!recording_had_module_at(module->start))
    divergence_suspect("the program or a library is loaded at another address than it was");
}

static int take_in(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  struct module module = describe(info);
  if (is_known(&module) || module.start == getauxval(AT_SYSINFO_EHDR))
    return 0;
  add(&all_modules, &module);
  if (module.note || is_named(info, "libstdc++.") || is_named(info, "libc++"))
    add(&program_modules, &module);
  if (module.note) {
    definitions_add_sites(site_reference(&module.note->first_site),
                          site_reference(&module.note->end_of_sites));
    if (module.note->connect)
      ((void (*)(void))site_reference(&module.note->connect))();
  }
  if (mode_get() == MODE_REPLAY)
    warn_if_unchecked(info);
  if (mode_get() == MODE_RECORD) {
    log_module(info, &module);
    warn_if_unsupported(info);
  } else if (mode_get() == MODE_REPLAY && module.note) {
    check_module(info, &module);
  }
  return 0;
}

static int log_if_known(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  struct module module = describe(info);
  if (is_known(&module))
    log_module(info, &module);
  return 0;
}

void modules_log_again(void) { dl_iterate_phdr(log_if_known, NULL); }

void modules_scan(void) {
  // After a fork the lock may belong to a thread that is gone, and nothing is recorded anyway.
  if (mode_get() == MODE_OFF && all_modules.count)
    return;
  int saved_errno = errno;
  journal_open(thread_self);
  lock_acquire(&lock);
  dl_iterate_phdr(take_in, NULL);
  lock_release(&lock);
  journal_close(thread_self);
  errno = saved_errno;
}
