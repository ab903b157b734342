#include "driver/pclang/survey.h"

#include "runtime/activities.h"

#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

struct search {
  struct survey *survey;
  const char *model_id;
  GPtrArray *folders; // where the link may have found a library
  GPtrArray *needed;  // names of libraries, each once
};

// A library may have been built with a model of its own, which says nothing about this one.
static void take_lines(const struct search *search, const Elf_Data *data, bool is_library) {
  struct survey *survey = search->survey;
  g_autofree char *text = g_strndup(data->d_buf, data->d_size);
  GHashTable *loops = NULL;
  bool is_ours = false;
  for (char *rest = text, *line = NULL; (line = strsep(&rest, "\n")) && *line;) {
    const char *value = line + 1;
    if (*line == PARTRACE_SURVEY_MODEL) {
      is_ours = g_str_has_prefix(value, search->model_id);
      survey->object_count += is_ours;
      if (!is_ours && !is_library && !survey->stale_source && strchr(value, ' '))
        survey->stale_source = g_strdup(strchr(value, ' ') + 1);
    } else if (*line == PARTRACE_SURVEY_MATCH && is_ours) {
      g_hash_table_add(survey->matches, GSIZE_TO_POINTER(g_ascii_strtoull(value, NULL, 10)));
    } else if (*line == PARTRACE_SURVEY_FUNCTION && is_ours) {
      g_hash_table_add(survey->functions, g_strdup(value));
    } else if (*line == PARTRACE_SURVEY_FILE && is_ours) {
      if (!g_hash_table_contains(survey->files, value))
        g_hash_table_insert(survey->files, g_strdup(value), g_hash_table_new(NULL, NULL));
      loops = g_hash_table_lookup(survey->files, value);
    } else if (*line == PARTRACE_SURVEY_LOOP && is_ours && loops) {
      g_hash_table_add(loops, GSIZE_TO_POINTER(g_ascii_strtoull(value, NULL, 10)));
    }
  }
}

static void take_needs(const struct search *search, Elf *elf, const Elf64_Shdr *header,
                       const Elf_Data *data) {
  const Elf64_Dyn *entries = data->d_buf;
  for (size_t i = 0; i < data->d_size / sizeof *entries; i++) {
    char *name =
        entries[i].d_tag == DT_NEEDED ? elf_strptr(elf, header->sh_link, entries[i].d_un.d_val) : NULL;
    if (name && !g_ptr_array_find_with_equal_func(search->needed, name, g_str_equal, NULL))
      g_ptr_array_add(search->needed, g_strdup(name));
  }
}

static bool read_module(const struct search *search, const char *path, bool is_library) {
  int descriptor = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0)
    return false;
  Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
  size_t names = 0;
  bool is_elf = elf && elf_getshdrstrndx(elf, &names) == 0;
  for (Elf_Scn *section = NULL; is_elf && (section = elf_nextscn(elf, section));) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    const Elf_Data *data = header ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
      continue;
    if (header->sh_type == SHT_DYNAMIC)
      take_needs(search, elf, header, data);
    else if (g_strcmp0(elf_strptr(elf, names, header->sh_name), PARTRACE_SURVEY_SECTION) == 0)
      take_lines(search, data, is_library);
  }
  elf_end(elf);
  close(descriptor);
  return is_elf;
}

// Any word of the command line that names a folder or a library may be where the linker looked.
static void add_folders(GPtrArray *folders, const char *list) {
  g_auto(GStrv) words = g_strsplit_set(list ? list : "", ",:=", -1);
  for (char **word = words; *word; word++) {
    const char *path = g_str_has_prefix(*word, "-L") ? *word + strlen("-L") : *word;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
      g_ptr_array_add(folders, g_strdup(path));
    else if (strstr(path, ".so"))
      g_ptr_array_add(folders, g_path_get_dirname(path));
  }
}

static void read_library(const struct search *search, const char *name) {
  bool is_found = strchr(name, '/') && read_module(search, name, true);
  for (guint i = 0; !is_found && i < search->folders->len; i++) {
    g_autofree char *path = g_build_filename(search->folders->pdata[i], name, NULL);
    is_found = read_module(search, path, true);
  }
}

bool survey_read(struct survey *survey, const struct request *request, const char *model_id) {
  *survey = (struct survey){.matches = g_hash_table_new(NULL, NULL),
                            .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .files = g_hash_table_new(g_str_hash, g_str_equal)};
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) needed = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < request->arguments->len; i++)
    add_folders(folders, request->arguments->pdata[i]);
  add_folders(folders, g_getenv("LIBRARY_PATH"));
  add_folders(folders, g_getenv("LD_LIBRARY_PATH"));
  struct search search = {survey, model_id, folders, needed};
  elf_version(EV_CURRENT);
  if (!read_module(&search, request->output, false))
    return false;
  for (guint i = 0; i < needed->len; i++)
    read_library(&search, needed->pdata[i]);
  return true;
}

GArray *survey_find_loops(const struct survey *survey, const char *path_end) {
  g_autofree char *suffix = g_strconcat("/", path_end, NULL);
  GArray *lines = NULL;
  GHashTableIter files;
  g_hash_table_iter_init(&files, survey->files);
  for (gpointer path = NULL, loops = NULL; g_hash_table_iter_next(&files, &path, &loops);) {
    if (!g_str_equal(path, path_end) && !g_str_has_suffix(path, suffix))
      continue;
    lines = lines ? lines : g_array_new(false, false, sizeof(int));
    GHashTableIter each;
    g_hash_table_iter_init(&each, loops);
    for (gpointer line = NULL; g_hash_table_iter_next(&each, &line, NULL);)
      g_array_append_val(lines, (int){GPOINTER_TO_INT(line)});
  }
  return lines;
}
