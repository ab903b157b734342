// What one process's events mean for another travels as mail, which is delivered in the next round. So
// processes can be read apart from each other, by any worker, with the same result.
#ifndef PARTRACE_MODEL_MAIL_H
#define PARTRACE_MODEL_MAIL_H

#include "viewer-export/model/model.h"

enum mail_kind { MAIL_SEND, MAIL_MEMBER, MAIL_LINK_START, MAIL_LINK_END };

struct mail {
  enum mail_kind kind;
  uint32_t home; // the addressee's place in `model->processes`
  struct model_point point;
  union {
    struct {
      struct model_point completed;
      uint64_t communicator;
      int64_t tag;
      uint64_t bytes;
      uint64_t request;
    } send;
    struct {
      struct event_mpi_collective collective;
      uint64_t instance;
      uint32_t expected; // members in all
      bool has_two_groups;
      uint32_t thread; // these are as in struct model_member
      uint32_t site;
      enum call_id call;
    } member;
    struct {
      uint64_t key;
      uint32_t label;
      int64_t tag;
      uint64_t bytes;
    } link;
  };
};

// It arrives and waits in the call of `point`.
static inline struct mail mail_of_member(struct model_point point, struct event_mpi_collective collective,
                                         uint64_t instance, uint32_t expected) {
  return (struct mail){MAIL_MEMBER, .point = point,
                       .member = {collective, instance, expected, .thread = point.thread->index,
                                  point.site->id, point.call->id}};
}

// One process's sends, which wait here in order until they are complete.
struct outbox {
  GArray *sends; // of struct mail; null until the first
  guint first;
};

// `sent` is an array of struct mail.
void outbox_add(struct outbox *outbox, const struct mail *send, GArray *sent);
void outbox_complete(struct outbox *outbox, uint64_t request, struct model_point point, GArray *sent);
// Sends what is left, and frees the outbox.
void outbox_finish(struct outbox *outbox, GArray *sent);

// Turn the mail's pointers into numbers and back, for the way to another worker.
void mail_seal(struct mail *mail);
void mail_unseal(struct mail *mail, const struct model *model);

// The rank's place in `model->processes`, or -1.
int64_t mail_find_home(const struct model *model, int64_t rank);

#endif
