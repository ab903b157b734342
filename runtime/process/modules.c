#include "runtime/process/modules.h"

#include "runtime/hooks/process/module_checks.h"
#include "runtime/hooks/process/module_log.h"
#include "runtime/hooks/process/module_notes.h"
#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"
#include "runtime/os/lock.h"
#include "runtime/shim/note.h"

#include <errno.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_MODULES = 4096 };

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
  module.note = (const struct module_note *)module_notes_find(info, NOTE_NAME, 1).data;
  return module;
}

static bool is_known(const struct module *module) {
  for (size_t i = 0; i < all_modules.count; i++)
    if (all_modules.items[i].start == module->start && all_modules.items[i].name_hash == module->name_hash)
      return true;
  return false;
}

static int take_in(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  struct module module = describe(info);
  if (is_known(&module) || module.start == getauxval(AT_SYSINFO_EHDR))
    return 0;
  add(&all_modules, &module);
  if (module.note || module_is_named(info, "libstdc++.") || module_is_named(info, "libc++"))
    add(&program_modules, &module);
  if (module.note) {
    definitions_add_sites(site_reference(&module.note->first_site),
                          site_reference(&module.note->end_of_sites));
    if (module.note->connect)
      ((void (*)(void))site_reference(&module.note->connect))();
  }
  if (mode_get() == MODE_REPLAY)
    module_warn_if_unchecked(info);
  if (mode_get() == MODE_RECORD) {
    module_log(info, module.start, module.end, module.note);
    module_warn_if_unsupported(info);
  } else if (mode_get() == MODE_REPLAY && module.note) {
    module_check_build(info, module.start);
  }
  return 0;
}

static int log_if_known(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  struct module module = describe(info);
  if (is_known(&module))
    module_log(info, module.start, module.end, module.note);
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
