// The processes that one worker reads, a round at a time. What a round emits, and in which order, is the same
// however the processes are shared out.
#ifndef PARTRACE_MODEL_SHARE_H
#define PARTRACE_MODEL_SHARE_H

#include "viewer-export/model/model.h"

// What a round comes to, in one share or in all.
struct tally {
  uint64_t events;
  uint64_t next_time; // of the earliest unread event; UINT64_MAX if there is none
  uint64_t waiting;   // sends and receives without their other half
};

struct round {
  struct tally last; // of the round before, in all shares
  uint64_t horizon;  // later events are left for later rounds
  uint64_t size;     // the number of events that is aimed at, in all shares
};

struct share;

// It has the places from `first` to before `end` in `model->processes`, and appends its mail to the array
// that `*sent` is at the time.
struct share *share_open(struct model *model, const struct model_sink *sink, uint32_t first, uint32_t end,
                         GArray *const *sent);
// `mail` is what the last round sent to this share, by sender. Stops at the first failure, which sets
// `error`.
struct tally share_read(struct share *share, const struct round *round, const GArray *mail, GError **error);
// For a trace that grows, before its first round and after each growth. The share then keeps its threads open
// at the ends of their logs, and must be read to those before the trace grows again.
void share_resume(struct share *share, GError **error);
// See follow_peek.
void share_peek(const struct share *share);
// Delivers the last mail, unless it is null, and closes what is open. Appends warnings as lines, and returns
// how many messages arrived before they were sent.
uint64_t share_close(struct share *share, const GArray *mail, GString *warnings);

#endif
