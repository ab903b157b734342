// Each stream logs outcomes in nearly the order of posting, so a cursor that runs WINDOW requests ahead
// finds almost all. A first pass collects the stragglers: those logged after the outcome of a request that
// is at least WINDOW younger. Memory grows with their number alone.
#include "runtime/hooks/mpi/outcomes.h"

#include "runtime/hooks/mpi/library.h"
#include "runtime/log/cursor.h"

#include <stdlib.h>

enum { WINDOW = 1 << 14 };

// A stream that has outcomes left.
struct source {
  uint32_t stream;
  struct cursor *cursor; // null until it is needed
  struct outcome ahead;  // read, but beyond the window; without a cursor, only the lowest request
};

static struct outcome *window; // by request, modulo its size
static struct source *sources;
static size_t source_count;
static struct outcome *stragglers;
static size_t straggler_count;

static bool read_outcome(struct cursor *cursor, struct outcome *outcome) {
  for (const struct event *event; (event = cursor_next(cursor));) {
    const struct event_mpi_receive *receive = &event->as.mpi_receive;
    const struct event_mpi_match *match = &event->as.mpi_match;
    if (event->kind == EVENT_mpi_receive)
      *outcome = (struct outcome){receive->request, (int)receive->source, (int)receive->tag};
    else if (event->kind == EVENT_mpi_match)
      *outcome = (struct outcome){match->request, (int)match->source, (int)match->tag};
    else
      continue;
    return true;
  }
  return false;
}

static void add_straggler(struct outcome outcome) {
  static size_t capacity;
  if (straggler_count == capacity)
    stragglers = library_grow(stragglers, &capacity, sizeof *stragglers);
  stragglers[straggler_count++] = outcome;
}

static int compare_requests(const void *left, const void *right) {
  uint64_t a = ((const struct outcome *)left)->request;
  uint64_t b = ((const struct outcome *)right)->request;
  return (a > b) - (a < b);
}

static void survey_stream(uint32_t stream) {
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  struct cursor *cursor = cursor_open(stream);
  for (struct outcome outcome; read_outcome(cursor, &outcome);) {
    if (outcome.request + WINDOW <= highest)
      add_straggler(outcome);
    lowest = outcome.request < lowest ? outcome.request : lowest;
    highest = outcome.request > highest ? outcome.request : highest;
  }
  cursor_close(cursor);
  if (highest)
    sources[source_count++] = (struct source){.stream = stream, .ahead.request = lowest};
}

static void survey(void) {
  window = library_allocate(WINDOW * sizeof *window);
  sources = library_allocate(cursor_stream_count() * sizeof *sources);
  for (uint32_t stream = 1; stream < cursor_stream_count(); stream++)
    survey_stream(stream);
  if (stragglers)
    qsort(stragglers, straggler_count, sizeof *stragglers, compare_requests);
}

// Fills the window that starts at `request`. False once the stream has ended.
static bool advance(struct source *source, uint64_t request) {
  while (source->ahead.request < request + WINDOW) {
    if (!source->cursor)
      source->cursor = cursor_open(source->stream);
    else if (source->ahead.request >= request)
      window[source->ahead.request % WINDOW] = source->ahead;
    if (!read_outcome(source->cursor, &source->ahead)) {
      cursor_close(source->cursor);
      return false;
    }
  }
  return true;
}

const struct outcome *outcomes_find(uint64_t request) {
  if (!window)
    survey();
  for (size_t i = source_count; i-- > 0;)
    if (!advance(&sources[i], request))
      sources[i] = sources[--source_count];
  if (window[request % WINDOW].request == request)
    return &window[request % WINDOW];
  struct outcome key = {.request = request};
  return stragglers ? bsearch(&key, stragglers, straggler_count, sizeof key, compare_requests) : NULL;
}
