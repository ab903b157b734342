#include "viewer-export/refine/globs.h"

#include "runtime/abi.h"
#include "runtime/log/format.h"
#include "runtime/log/globs.h"
#include "viewer-export/trace/elf_file.h"

const char *globs_find_flaw(const char *globs) {
  if (strlen(globs) >= LOG_MAX_BYTES)
    return "it is longer than 16 KiB";
  if (strpbrk(globs, "\r\n"))
    return "it has several lines";
  if (!globs_next(&globs))
    return "it is empty";
  for (size_t length = 0; (length = globs_next(&globs)); globs += length)
    if (length > GLOB_MAX_SIZE)
      return "a glob is longer than 1,024 bytes";
  return NULL;
}

// The text at a link-time address; null if the file has none there.
static const char *text_at(Elf *elf, uint64_t address) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (!header || !(header->sh_flags & SHF_ALLOC) || header->sh_type != SHT_PROGBITS ||
        address - header->sh_addr >= header->sh_size)
      continue;
    const Elf_Data *data = elf_rawdata(section, NULL);
    const char *text = data && data->d_buf ? (const char *)data->d_buf + (address - header->sh_addr) : NULL;
    return text && memchr(text, '\0', header->sh_addr + header->sh_size - address) ? text : NULL;
  }
  return NULL;
}

static void drop_matches(GPtrArray *unmatched, const char *name) {
  for (guint i = unmatched->len; name && i-- > 0;) {
    const char *glob = unmatched->pdata[i];
    glob += *glob == '!';
    if (glob_matches(glob, strlen(glob), name))
      g_ptr_array_remove_index(unmatched, i);
  }
}

static void search_module(Elf *elf, GPtrArray *unmatched) {
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (!header || g_strcmp0(elf_strptr(elf, names, header->sh_name), PARTRACE_SITE_SECTION) != 0)
      continue;
    const Elf_Data *data = elf_rawdata(section, NULL);
    struct partrace_site site;
    for (size_t at = 0; data && data->d_buf && at + sizeof site <= data->d_size; at += sizeof site) {
      memcpy(&site, (const char *)data->d_buf + at, sizeof site);
      uint64_t field = header->sh_addr + at + offsetof(struct partrace_site, function);
      if (site.kind == PARTRACE_SITE_FUNCTION && site.function)
        drop_matches(unmatched, text_at(elf, field + (uint64_t)(int64_t)site.function));
    }
  }
}

char **globs_find_unmatched(const struct trace *trace, const char *globs) {
  GPtrArray *unmatched = g_ptr_array_new_with_free_func(g_free);
  for (size_t length = 0; (length = globs_next(&globs)); globs += length)
    g_ptr_array_add(unmatched, g_strndup(globs, length));
  g_autoptr(GHashTable) searched = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint rank = 0; rank < trace->processes->len; rank++) {
    const GArray *modules = ((const struct trace_process *)trace->processes->pdata[rank])->modules;
    for (guint i = 0; i < modules->len; i++) {
      const struct trace_module *module = &g_array_index(modules, struct trace_module, i);
      if (!module->instrumented || !g_hash_table_add(searched, (char *)module->copy))
        continue;
      struct elf_file *file = elf_file_open(module->copy);
      if (!file)
        g_ptr_array_set_size(unmatched, 0);
      else
        search_module(file->elf, unmatched);
      g_clear_pointer(&file, elf_file_close);
    }
  }
  g_ptr_array_add(unmatched, NULL);
  return (char **)g_ptr_array_free(unmatched, false);
}
