#include "driver/partrace/replay/binaries.h"

#include "driver/partrace/command.h"
#include "runtime/log/cpu_features.h"
#include "viewer-export/trace/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static const struct trace_module *module_at(const struct trace_process *process, guint index) {
  return &g_array_index(process->modules, struct trace_module, index);
}

// Null if the file is gone. Ranks share most of their files, so each is read once.
static const char *build_id_of(const char *path) {
  static GHashTable *known;
  if (!known)
    known = g_hash_table_new(g_str_hash, g_str_equal);
  if (!g_hash_table_contains(known, path)) {
    struct elf_file *file = elf_file_open(path);
    g_hash_table_insert(known, g_strdup(path), file ? elf_file_build_id(file) : NULL);
    if (file)
      elf_file_close(file);
  }
  return g_hash_table_lookup(known, path);
}

// Without a build id only a copy is certain, and an uninstrumented file has to be trusted.
static bool is_unchanged(const struct trace_module *module) {
  return g_strcmp0(build_id_of(module->path), module->build_id) == 0 &&
         (*module->build_id || !module->instrumented);
}

static bool has_copy(const struct trace_module *module) {
  return *module->copy && g_strcmp0(build_id_of(module->copy), module->build_id) == 0;
}

static void check_module(const struct session *session, const struct trace_module *module, bool is_forced) {
  if (is_unchanged(module) || has_copy(module))
    return;
  g_autofree char *cause = g_strdup_printf("%s %s since the recording", module->path,
                                           build_id_of(module->path) ? "has changed" : "has gone");
  if (module->instrumented)
    command_fail(STATUS_BAD_TRACE, "cannot replay: %s, and the trace's copy is missing or damaged", cause);
  if (!is_forced)
    command_fail(STATUS_BAD_TRACE, "cannot replay: %s; restore it, or try with --force", cause);
  command_warn("%s", cause);
  session_suspect(session, cause);
}

// A program need not use all that its CPU had, so this is no reason to refuse.
static void check_cpu(const struct session *session, const char *recorded_features) {
  char features[CPU_FEATURES_SIZE];
  cpu_features_list(features);
  g_auto(GStrv) present = g_strsplit(features, " ", -1);
  g_auto(GStrv) recorded = g_strsplit(recorded_features, " ", -1);
  g_autoptr(GString) cause = g_string_new("this CPU lacks features that the recording's had:");
  size_t lead_size = cause->len;
  for (char **feature = recorded; *feature; feature++)
    if (!g_strv_contains((const char *const *)present, *feature))
      g_string_append_printf(cause, " %s", *feature);
  if (cause->len == lead_size)
    return;
  command_warn("%s", cause->str);
  session_suspect(session, cause->str);
}

void binaries_check(const struct session *session, bool is_forced) {
  g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint rank = 0; rank < session->trace->processes->len; rank++) {
    const struct trace_process *process = session->trace->processes->pdata[rank];
    if (g_hash_table_add(checked, g_strdup(process->cpu_features)))
      check_cpu(session, process->cpu_features);
    for (guint index = 0; index < process->modules->len; index++) {
      const struct trace_module *module = module_at(process, index);
      // A program may load several builds from one path in turn.
      if (g_hash_table_add(checked, g_strconcat(module->build_id, module->path, NULL)))
        check_module(session, module, is_forced);
    }
  }
}

// A name's last part is a string of the table already.
static GElf_Word without_folder(Elf *elf, const GElf_Shdr *section, GElf_Word name) {
  const char *text = elf_strptr(elf, section->sh_link, name);
  const char *slash = text ? strrchr(text, '/') : NULL;
  return slash ? name + (GElf_Word)(slash + 1 - text) : name;
}

static void loosen_section(Elf *elf, const GElf_Shdr *header, Elf_Data *data) {
  GElf_Dyn entry;
  for (int index = 0; header->sh_type == SHT_DYNAMIC && gelf_getdyn(data, index, &entry); index++) {
    if (entry.d_tag == DT_NEEDED)
      entry.d_un.d_val = without_folder(elf, header, (GElf_Word)entry.d_un.d_val);
    if (entry.d_tag == DT_RPATH)
      entry.d_tag = DT_RUNPATH;
    gelf_update_dyn(data, index, &entry);
  }
  GElf_Verneed need = {.vn_next = 1};
  for (int offset = 0;
       header->sh_type == SHT_GNU_verneed && need.vn_next && gelf_getverneed(data, offset, &need);
       offset += (int)need.vn_next) {
    need.vn_file = without_folder(elf, header, need.vn_file);
    gelf_update_verneed(data, offset, &need);
  }
}

// Makes the file look for all its libraries in LD_LIBRARY_PATH first, without moving a byte.
static void loosen_library_paths(const char *path) {
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  Elf *elf = elf_begin(descriptor, ELF_C_RDWR, NULL);
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
    if (header.sh_type == SHT_DYNAMIC || header.sh_type == SHT_GNU_verneed)
      loosen_section(elf, &header, elf_getdata(section, NULL));
  elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
  if (elf_update(elf, ELF_C_WRITE) < 0)
    command_fail(STATUS_IO_ERROR, "cannot prepare %s: %s", path, elf_errmsg(-1));
  elf_end(elf);
  close(descriptor);
}

static char *stage(const struct trace_module *module, const char *folder) {
  g_autofree char *name = g_path_get_basename(module->path);
  char *path = g_build_filename(folder, name, NULL);
  if (g_file_test(path, G_FILE_TEST_EXISTS))
    return path;
  if (g_mkdir_with_parents(folder, 0700) != 0 || (!module->instrumented && symlink(module->path, path) != 0))
    command_fail(STATUS_IO_ERROR, "cannot create %s: %s", path, g_strerror(errno));
  if (!module->instrumented)
    return path;
  GError *error = NULL;
  g_autofree char *contents = NULL;
  gsize size = 0;
  if (g_file_get_contents(has_copy(module) ? module->copy : module->path, &contents, &size, &error))
    g_file_set_contents_full(path, contents, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0700, &error);
  command_check(error);
  loosen_library_paths(path);
  return path;
}

// dlopen finds each build in a folder of its own. The loader's search finds the first of each name.
static void stage_library(const struct trace_module *module, const char *folder) {
  g_autofree char *identity = g_path_get_basename(module->copy);
  g_autofree char *own_folder = g_build_filename(folder, module->instrumented ? identity : NULL, NULL);
  g_autofree char *path = stage(module, own_folder);
  g_autofree char *link = g_build_filename(folder, strrchr(path, '/'), NULL);
  if (symlink(path, link) != 0 && errno != EEXIST)
    command_fail(STATUS_IO_ERROR, "cannot create %s: %s", link, g_strerror(errno));
}

// The loader must find these as it did, through its cache, or they would get other addresses.
static bool is_system_library(const struct trace_module *module) {
  return !module->instrumented &&
         (g_str_has_prefix(module->path, "/lib") || g_str_has_prefix(module->path, "/usr/lib"));
}

char *binaries_stage(const struct session *session, const struct trace_process *process,
                     char **library_folder) {
  const struct trace_module *executable = module_at(process, 0);
  bool needs_copies = false;
  for (guint index = 0; index < process->modules->len; index++)
    needs_copies |= module_at(process, index)->instrumented && !is_unchanged(module_at(process, index));
  if (!needs_copies)
    return g_strdup(executable->path);

  *library_folder = g_build_filename(session->folder, SESSION_LIBRARY_FOLDER, NULL);
  for (guint index = 1; index < process->modules->len; index++)
    if (!is_system_library(module_at(process, index)))
      stage_library(module_at(process, index), *library_folder);
  g_autofree char *identity = g_path_get_basename(executable->copy);
  g_autofree char *folder = g_build_filename(session->folder, "bin", identity, NULL);
  return stage(executable, folder);
}
