// Every span in which one thread was held up by another. A trace can have more of them than memory holds, so
// they lie in a temporary file. They come in any order and may overlap; settling makes them a thread's waits.
#ifndef PARTRACE_PERFORMANCE_DELAYS_H
#define PARTRACE_PERFORMANCE_DELAYS_H

#include "viewer-export/analysis/performance/performance.h"

// Besides the causes of waits.
enum {
  DELAY_BIRTH = CAUSE_COUNT, // the thread did not exist yet; it ends at the creation
  DELAY_PROBE,               // a whole blocking probe, whose cause shows only when its message is received
};

struct delay {
  uint64_t begin;
  uint64_t end; // when the other thread did what this one waited for
  uint32_t site;
  uint32_t cause_site;
  uint32_t cause_thread;
  uint16_t cause;
  uint16_t call; // enum call_id
};

struct delays;

// The first failure of any call on them goes to `error`, which must last as long as they are used.
struct delays *delays_new(size_t thread_count, GError **error);
void delays_report_to(struct delays *delays, GError **error);
void delays_free(struct delays *delays);

void delays_add(struct delays *delays, uint32_t thread, const struct delay *items, size_t count);
// After the last addition. Returns its waits in order, apart and not empty but for a
// birth. They last until the next call.
const struct delay *delays_settle(struct delays *delays, uint32_t thread, size_t *count);

// Takes the thread's last wait that ends by `time`, and drops those after it. False if there is none.
bool delays_take_last(struct delays *delays, uint32_t thread, uint64_t time, struct delay *wait);

#endif
