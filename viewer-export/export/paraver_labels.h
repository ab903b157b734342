// Gives numbers to the names in a Paraver trace, and writes the .pcf file that explains them.
#ifndef PARTRACE_EXPORT_PARAVER_LABELS_H
#define PARTRACE_EXPORT_PARAVER_LABELS_H

#include "viewer-export/export/extrae.h"
#include "viewer-export/export/output.h"
#include "viewer-export/model/model.h"

// Workers leave a blank in a line for each number that depends on all lines. It is a NUL, the kind, and then
// a uint64_t, or from BLANK_CALL on a text with its NUL.
enum paraver_blank {
  BLANK_FUNCTION,     // a site's id
  BLANK_LINE,         // the same
  BLANK_OWN_TYPE,     // stands for itself; notes that it was used
  BLANK_COMMUNICATOR, // its id
  BLANK_CALL,         // a byte with the role plus 1, then the name
  BLANK_NOTICE,
  BLANK_COUNTER, // gives a type
  BLANK_TRACK,   // the same
  BLANK_NAME,    // of a region, mark or arrow
};

struct paraver_labels;

struct paraver_labels *paraver_labels_new(const struct trace *trace);
void paraver_labels_free(struct paraver_labels *labels);

// Fills in any blank but a communicator's.
uint64_t paraver_labels_number(struct paraver_labels *labels, enum paraver_blank blank, uint64_t number,
                               const char *text);
// A struct paraver_view for each of our own types that was used. The caller frees the array.
GArray *paraver_labels_list_views(const struct paraver_labels *labels);

void paraver_labels_write(const struct paraver_labels *labels, struct output *output);
// Writes a name as the rest of a line.
void paraver_labels_write_name(struct output *output, const char *name);

#endif
