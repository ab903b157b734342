// What the formats call an item of the model, and what they say about it. docs/exporting.md lists the names.
#ifndef PARTRACE_EXPORT_CAPTION_H
#define PARTRACE_EXPORT_CAPTION_H

#include "viewer-export/model/model.h"

enum detail_key {
#define DETAIL(key, type, description) DETAIL_##key,
#include "viewer-export/export/details.def"
#undef DETAIL
  DETAIL_KEYS
};

enum detail_type { VALUE_SIGNED, VALUE_UNSIGNED, VALUE_ADDRESS, VALUE_FLAG, VALUE_TEXT };

struct detail_description {
  const char *key;
  enum detail_type type;
  const char *description;
};

extern const struct detail_description detail_descriptions[DETAIL_KEYS];

struct detail {
  enum detail_key key;
  union {
    uint64_t number;
    const char *text;
  };
};

enum { CAPTION_MAX_DETAILS = 16, CAPTION_ROOM = 512 };

// Its texts last as long as the item and the caption.
struct caption {
  const char *name;
  const char *category;
  const struct trace_site *site;
  size_t detail_count;
  struct detail details[CAPTION_MAX_DETAILS];
  char room[CAPTION_ROOM];
};

void caption_state(struct caption *caption, const struct model_state *state);
void caption_link_end(struct caption *caption, const struct model_link *link, bool is_arrival);
void caption_instant(struct caption *caption, const struct model_instant *instant);
void caption_notice(struct caption *caption, const struct model_notice *notice);

// A hash that is never 0. It needs no counter, which workers would have to share.
uint64_t caption_link_id(const struct model_link *link);
// Whether the state only says where its track is occupied, as the critical path's do.
static inline bool caption_is_band(const struct model_state *state) {
  return state->kind == MODEL_ASIDE && g_str_equal(state->named.label->name, state->named.track->name);
}
// Like "critical path of thread 2" or "lock held by thread 2". The caller frees it with g_free.
char *caption_track(const struct model_state *hold_or_aside);
// At most `limit` bytes of valid UTF-8 go to `cursor`. Returns their end.
char *caption_clip(char *cursor, const char *text, size_t limit);

#endif
