#include "runtime/order/unsupported.h"

#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"

#include <errno.h>

enum { MAX_NAMES = 1024 };

static bool is_new(const char *name) {
  static _Atomic(const char *) names[MAX_NAMES];
  for (size_t i = 0; i < MAX_NAMES; i++) {
    const char *known = names[i];
    if (!known && atomic_compare_exchange_strong(&names[i], &known, name))
      return true;
    if (known == name || strcmp(known, name) == 0)
      return false;
  }
  return false;
}

void unsupported_note(const char *name) {
  if (mode_get() != MODE_RECORD || !is_new(name))
    return;
  int saved_errno = errno;
  journal_open(thread_self);
  struct event_unsupported event = {.name = text_of(name),
                                    .site = definitions_site_number(__partrace_tls.call_site)};
  writer_append_process(EVENT_unsupported, &event);
  journal_close(thread_self);
  os_message("warning: %s is not replayable yet; a replay of this run may differ", name);
  errno = saved_errno;
}
