// The tables of `partrace sql` as a database file.
#include "viewer-export/export/export.h"
#include "viewer-export/export/output.h"
#include "viewer-export/tables/tables.h"

// SQLite seeks in its file, so it writes the output's partial file by name.
static bool write_sqlite(struct model *model, const char *path, GError **error) {
  struct output *output = output_open(path, error);
  if (!*error && !output->partial_path)
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "cannot write %s: a database needs a regular file",
                path);
  if (!*error)
    tables_write(model, output->partial_path, error);
  return output_commit(&output, 1);
}

const struct export_format sqlite_format = {.name = "sqlite", .required_suffix = "", .write = write_sqlite};
