// Changes to the file system, which the recording logs by name and replay makes in its output folder.
// Replay follows no link there, so nothing outside that folder can change.
#ifndef PARTRACE_HOOKS_FILES_COPIES_H
#define PARTRACE_HOOKS_FILES_COPIES_H

#include "runtime/hooks/hook.h"

// The values are part of the format.
enum change_kind {
  CHANGE_NOTHING,
  CHANGE_OPEN,
  CHANGE_FOLDER,
  CHANGE_REMOVE,
  CHANGE_RENAME,
  CHANGE_EXCHANGE,
  CHANGE_LINK,
  CHANGE_SYMLINK,
  CHANGE_MODE,
  CHANGE_TIME,
};

// Logs the change, or replaces it by the recorded one and makes that. Needs the queue of names.
// For CHANGE_OPEN replay gets a descriptor of the copy; the result is otherwise -1.
int copies_change(struct hook *hook, struct event_file_change *change);

// Replay only. These end the process if the output folder does not take the data.
void copies_write(int copy, const void *data, size_t size, uint64_t offset);
void copies_resize(int copy, uint64_t size);

// Replay only: makes the folders that lead to a name.
void copies_prepare(struct bytes name);

#endif
