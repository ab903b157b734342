// Prints the tables of sheets.def, row by row, as text or as members of one JSON object.
#ifndef PARTRACE_DRIVER_REPORT_SHEET_H
#define PARTRACE_DRIVER_REPORT_SHEET_H

#include "driver/partrace/columns.h"
#include "viewer-export/model/model.h"

enum sheet_id {
#define SHEET(id, key, title, columns) SHEET_##id,
#include "driver/partrace/report/sheets.def"
#undef SHEET
  SHEET_COUNT
};

struct sheet_name {
  const char *text;
  uint32_t indent;
  const char *mark; // follows it in the text; may be null
};

// Pointers may be null, and a share that is not a number is unknown.
#define SHEET_TYPE_COUNT uint64_t
#define SHEET_TYPE_TIME uint64_t
#define SHEET_TYPE_BYTES uint64_t
#define SHEET_TYPE_ADDRESS uint64_t
#define SHEET_TYPE_CHANGE int64_t
#define SHEET_TYPE_SHARE double
#define SHEET_TYPE_FLAG bool
#define SHEET_TYPE_TEXT const char *
#define SHEET_TYPE_POSITION const char *
#define SHEET_TYPE_NAME struct sheet_name
#define SHEET_TYPE_PLACE const struct trace_site *
#define SHEET_TYPE_THREAD const struct model_thread *

#define COLUMN(type, key, heading, description) SHEET_TYPE_##type key;
#define SHEET(id, key, title, columns)                                                                       \
  struct id##_line {                                                                                         \
    columns                                                                                                  \
  };
#include "driver/partrace/report/sheets.def"
#undef SHEET
#undef COLUMN

struct printer {
  bool as_json;
  guint top;                 // the most rows of a ranked table
  const char *source_folder; // what the text leaves out of a file's name; may be empty
  bool has_text;
  // Private.
  bool needs_comma;
  enum sheet_id sheet;
  struct columns *columns;
};

// These do nothing in text. The outermost object has no key.
void printer_open_object(struct printer *printer, const char *key);
void printer_close_object(struct printer *printer);
void printer_number(struct printer *printer, const char *key, uint64_t number);
// A sheet of one row, as an object.
void printer_record(struct printer *printer, enum sheet_id sheet, const void *line);

// For text: parts what follows from any earlier text.
void printer_begin_paragraph(struct printer *printer);

// A sheet without rows leaves no text.
void sheet_begin(struct printer *printer, enum sheet_id sheet);
void sheet_add(struct printer *printer, const void *line);
// The text says how many rows were left out.
void sheet_end(struct printer *printer, guint left_out);

// The folder, with its slash, of all the trace's source files but the system's. The caller frees it with
// g_free.
char *sheet_find_source_folder(const struct trace *trace);

#endif
