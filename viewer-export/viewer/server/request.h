// One question of the page, and the handlers that answer.
#ifndef PARTRACE_VIEWER_REQUEST_H
#define PARTRACE_VIEWER_REQUEST_H

#include "viewer-export/viewer/index/index.h"
#include "viewer-export/viewer/server/reply.h"

#include <microhttpd.h>

// Later than any event, and exact in JavaScript.
#define REQUEST_MAX_TIME ((uint64_t)1 << 53)

struct request {
  struct MHD_Connection *connection;
  struct viewer *viewer;
  struct index *index; // null while it is being built
  GString *reply;      // an open object, which the handler fills
  uint64_t generation; // of the index, if the answer comes from that
  unsigned status;
  char *refusal; // replaces the reply; the first one counts
};

#define ROUTE(method, name, needs_index, description) void answer_##name(struct request *request);
#include "viewer-export/viewer/server/routes.def"
#undef ROUTE

void request_refuse(struct request *request, unsigned status, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Null if there is no such parameter.
const char *request_find(const struct request *request, const char *name);
// These refuse the request if the parameter is missing or wrong, and then give an empty or least value.
const char *request_text(struct request *request, const char *name);
uint64_t request_number(struct request *request, const char *name, uint64_t least, uint64_t most);
// The place of a value among `count` items.
size_t request_item(struct request *request, const char *name, size_t count);
size_t request_choice(struct request *request, const char *name, const char *const *choices, size_t count);
// Reads `direction`, which is forward or backward.
bool request_is_backward(struct request *request);

#endif
