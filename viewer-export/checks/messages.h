// Pairs sends with receives, and checks the pairs and what is left over.
#ifndef PARTRACE_CHECKS_MESSAGES_H
#define PARTRACE_CHECKS_MESSAGES_H

#include "viewer-export/checks/history.h"

// Sets `partner`, and reports sizes and signatures that do not fit. A receive whose outcome is not in the log
// gets a message that no other is known to have taken.
void messages_pair(struct history *history);
// After hangs have been looked for.
void messages_check_unmatched(const struct history *history);

// Whether it takes part in matching at all.
bool messages_is_real(const struct history *history, const struct request *transfer);
// Whether the receive or probe would accept the send.
bool messages_fit(const struct request *send, const struct request *receive);

// The sends to one rank, in the order of their posting, by scope, source and tag.
struct channel {
  uint64_t scope;
  int32_t source;
  int32_t tag; // HISTORY_ANY for all of the source's
  GPtrArray *sends;
  guint taken;   // for the user
  guint claimed; // likewise
};

// By destination, a set of struct channel. The caller frees the array.
GPtrArray *messages_list_channels(const struct history *history, bool with_any_tag);
// Null if nothing is sent there.
struct channel *messages_find_channel(const GPtrArray *channels, const struct request *receive,
                                      int32_t source, int32_t tag);

#endif
