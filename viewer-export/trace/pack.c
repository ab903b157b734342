#include "viewer-export/trace/pack.h"

#include "runtime/log/format.h"
#include "viewer-export/trace/contents.h"
#include "viewer-export/trace/store.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// The job file comes first, so that a pack is known by its first bytes: a zip header, then that name.
enum { ZIP_NAME_SIZE_OFFSET = 26, ZIP_NAME_OFFSET = 30, BLOCK_SIZE = 64 * 1024 };
#define ZIP_MAGIC "PK\3\4"

typedef struct archive archive_reader, archive_writer;
typedef struct archive_entry archive_member;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_reader, archive_read_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_writer, archive_write_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_member, archive_entry_free)

bool pack_is_pack(const char *path) {
  char start[ZIP_NAME_OFFSET + sizeof TRACE_JOB_FILE] = "";
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return false;
  bool is_whole = pread(file, start, sizeof start - 1, 0) == sizeof start - 1;
  close(file);
  return is_whole && g_str_has_prefix(start, ZIP_MAGIC) &&
         start[ZIP_NAME_SIZE_OFFSET] == sizeof TRACE_JOB_FILE - 1 &&
         g_str_equal(start + ZIP_NAME_OFFSET, TRACE_JOB_FILE);
}

static bool cannot_write(GError **error, const char *path, int cause) {
  g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot write %s: %s", path,
              g_strerror(cause));
  return false;
}

struct packer {
  archive_writer *zip;
  const char *folder;
  const char *path;
  GError **error;
};

static bool check_written(const struct packer *packer, bool is_written) {
  return is_written || cannot_write(packer->error, packer->path, archive_errno(packer->zip));
}

static bool add_data(const struct packer *packer, const char *name) {
  g_autofree char *path = g_build_filename(packer->folder, name, NULL);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return store_unreadable(packer->error, path);
  char block[BLOCK_SIZE];
  ssize_t size = 0;
  while ((size = read(file, block, sizeof block)) > 0 &&
         check_written(packer, archive_write_data(packer->zip, block, (size_t)size) >= 0))
    continue;
  if (size < 0)
    store_unreadable(packer->error, path);
  close(file);
  return size == 0;
}

static bool add_member(const struct packer *packer, const struct contents_entry *entry) {
  g_autoptr(archive_member) member = archive_entry_new();
  archive_entry_copy_pathname(member, entry->name);
  archive_entry_set_mode(member,
                         (entry->status.st_mode & S_IFMT) | contents_private_mode(entry->status.st_mode));
  archive_entry_set_size(member, entry->status.st_size);
  archive_entry_set_mtime(member, entry->status.st_mtime, 0);
  // Logs are compressed already.
  if (g_str_has_suffix(entry->name, strchr(TRACE_LOG_FILE, '.')))
    archive_write_zip_set_compression_store(packer->zip);
  else
    archive_write_zip_set_compression_deflate(packer->zip);
  return check_written(packer, archive_write_header(packer->zip, member) >= ARCHIVE_WARN) &&
         (S_ISDIR(entry->status.st_mode) || add_data(packer, entry->name)) &&
         check_written(packer, archive_write_finish_entry(packer->zip) == ARCHIVE_OK);
}

static int compare_job_file_first(const void *left, const void *right) {
  return g_str_equal(((const struct contents_entry *)right)->name, TRACE_JOB_FILE) -
         g_str_equal(((const struct contents_entry *)left)->name, TRACE_JOB_FILE);
}

static bool write_zip(GArray *entries, int file, struct packer packer) {
  g_autoptr(archive_writer) zip = packer.zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_set_bytes_in_last_block(zip, 1);
  bool is_sound = check_written(&packer, archive_write_open_fd(zip, file) == ARCHIVE_OK);
  g_array_sort(entries, compare_job_file_first);
  for (guint i = 0; is_sound && i < entries->len; i++)
    is_sound = add_member(&packer, &g_array_index(entries, struct contents_entry, i));
  return is_sound && check_written(&packer, archive_write_close(zip) == ARCHIVE_OK);
}

bool pack_write(const struct trace *trace, const struct selection *ranks, const char *path, GError **error) {
  g_autoptr(GArray) entries = contents_list(trace->folder, ranks, error);
  if (!entries)
    return false;
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0)
    return cannot_write(error, path, errno);
  bool is_written = write_zip(entries, file, (struct packer){NULL, trace->folder, path, error});
  return (close(file) == 0 && is_written) || (is_written && cannot_write(error, path, errno));
}

static bool refuse(GError **error, const char *path, const char *cause, const char *detail) {
  g_set_error(error, TRACE_ERROR, TRACE_ERROR_CORRUPT, "%s is corrupt: %s: %s", path, cause, detail);
  return false;
}

static bool refuse_damage(GError **error, const char *path, archive_reader *zip) {
  const char *cause = archive_error_string(zip);
  g_autofree char *line = g_strchomp(g_strdup(cause ? cause : "its index is wrong"));
  return refuse(error, path, "the pack is cut off or damaged", line);
}

static bool stays_inside(const char *name) {
  g_auto(GStrv) parts = g_strsplit(name, "/", -1);
  return *name && *name != '/' && !g_strv_contains((const char *const *)parts, "..");
}

// As no member is a link, a name that stays inside the folder cannot lead out of it.
static bool unpack_member(archive_reader *zip, archive_member *member, const char *path, const char *folder,
                          GError **error) {
  const char *name = archive_entry_pathname(member) ? archive_entry_pathname(member) : "";
  mode_t mode = archive_entry_mode(member);
  if (!stays_inside(name))
    return refuse(error, path, "a name leads out of the trace", name);
  if (!S_ISREG(mode) && !S_ISDIR(mode))
    return refuse(error, path, "a member is neither a file nor a folder", name);

  g_autofree char *target = g_build_filename(folder, name, NULL);
  g_autofree char *parent = S_ISDIR(mode) ? g_strdup(target) : g_path_get_dirname(target);
  if (g_mkdir_with_parents(parent, S_IRWXU) != 0)
    return cannot_write(error, parent, errno);
  if (S_ISDIR(mode))
    return true;
  int file = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, contents_private_mode(mode));
  if (file < 0)
    return errno == EEXIST ? refuse(error, path, "a name occurs twice", name)
                           : cannot_write(error, target, errno);
  int result = archive_read_data_into_fd(zip, file);
  int cause = close(file) == 0 ? archive_errno(zip) : errno;
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO)
    return cannot_write(error, target, cause);
  return result == ARCHIVE_OK || refuse_damage(error, path, zip);
}

bool pack_unpack(const char *path, const char *folder, GError **error) {
  g_autoptr(archive_reader) zip = archive_read_new();
  // Through the index at the file's end, so that a pack which is cut between two members is refused too.
  archive_read_support_format_zip_seekable(zip);
  if (archive_read_open_filename(zip, path, BLOCK_SIZE) != ARCHIVE_OK)
    return refuse(error, path, "the pack is cut off or damaged", "its index is missing");
  archive_member *member = NULL;
  int result = ARCHIVE_OK;
  while ((result = archive_read_next_header(zip, &member)) == ARCHIVE_OK)
    if (!unpack_member(zip, member, path, folder, error))
      return false;
  return result == ARCHIVE_EOF || refuse_damage(error, path, zip);
}
