#include "runtime/probes/model.h"

#include "runtime/activities.h"
#include "runtime/hooks/hook.h"
#include "runtime/hooks/process/module_notes.h"
#include "runtime/log/definitions.h"
#include "runtime/probes/choice.h"

void model_log(const struct dl_phdr_info *module) {
  static uint64_t last_logged;
  struct bytes note = module_notes_find(module, PARTRACE_NOTE_NAME, PARTRACE_NOTE_MODEL);
  size_t path_size = note.data ? strnlen(note.data, note.size) : 0;
  if (path_size == note.size || path_size > LOG_MAX_BYTES)
    return;
  struct bytes rest = {note.data + path_size + 1, note.size - path_size - 1};
  // A forked child has a log of its own.
  uint64_t identity = hook_hash(rest.data, rest.size) << 32 | (uint64_t)OS_CALL(getpid);
  if (identity == last_logged)
    return;
  last_logged = identity;
  choice_default_to_none();
  while (rest.size) {
    struct bytes piece = {rest.data, rest.size < LOG_MAX_BYTES ? rest.size : LOG_MAX_BYTES};
    rest = (struct bytes){rest.data + piece.size, rest.size - piece.size};
    writer_append_process(EVENT_model_text, &(struct event_model_text){.path = {note.data, path_size},
                                                                       .text = piece,
                                                                       .continues = rest.size != 0});
  }
}
