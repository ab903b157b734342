// What a check finds. A finding owns all its texts, which may quote the program's and need not be UTF-8.
#ifndef PARTRACE_FINDINGS_FINDING_H
#define PARTRACE_FINDINGS_FINDING_H

#include "viewer-export/trace/symbols.h"

enum finding_kind {
#define FINDING_KIND(identifier, name, severity, description) FINDING_##identifier,
#include "viewer-export/findings/kinds.def"
#undef FINDING_KIND
  FINDING_KIND_COUNT
};

// A set of kinds is a uint32_t of these bits.
#define FINDING_BIT(identifier) (UINT32_C(1) << FINDING_##identifier)

// What is legal but suspect is a warning.
enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

struct finding_description {
  const char *name;
  enum severity severity; // that most findings of the kind have
  const char *description;
};

extern const struct finding_description finding_descriptions[FINDING_KIND_COUNT];
// FINDING_KIND_COUNT if there is none of that name.
enum finding_kind finding_parse_kind(const char *name);
const char *finding_severity_name(enum severity severity);

// The event RANK.THREAD:INDEX, and its time since the job's start. A null thread stands for no event.
struct finding_event {
  const struct trace_thread *thread;
  uint64_t index;
  uint64_t time;
};

// One party to a finding.
struct finding_location {
  char *label; // what happens here, like "write of 4 bytes by thread 2"
  struct finding_event event;
  GArray *frames; // of struct symbols_frame, innermost first; may be empty
  // Options of `partrace replay` that stop exactly here. Null stands for --stop-at with the event.
  char *stop;
  bool is_context; // it only explains, like where a thread was created; equal findings may differ in it
};

struct finding {
  enum finding_kind kind;
  enum severity severity;
  char *message;        // one line, with no full stop
  GPtrArray *locations; // of struct finding_location *; the first is where to look first
  GPtrArray *notes;     // of char *: further sentences
  char *subject;        // a variable's or rule's name, for suppressions; may be null
  uint64_t count;       // how often it happened
};

// It has the kind's usual severity, and a count of 1.
struct finding *finding_new(enum finding_kind kind, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_free(struct finding *finding);

// The location's frames are the site, which may be null, and the calls that it was inlined into.
struct finding_location *finding_add_location(struct finding *finding, struct finding_event event,
                                              const struct trace_site *site, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
// Appends outer frames.
void finding_add_site(struct finding_location *location, const struct trace_site *site);
void finding_add_frames(struct finding_location *location, const GArray *frames);
void finding_add_note(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The innermost frame with a line that is not in a system header, else any with a line, else null.
const struct symbols_frame *finding_source(const struct finding_location *location);
// Like "1.0:42"; null if the location has no event. The caller frees it.
char *finding_event_name(const struct finding_location *location);

#endif
