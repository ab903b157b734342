// Where the bytes go that a program writes to each of its descriptors. Both runs keep this table, and change
// and read an entry in recorded turns, so their calls must have begun.
#ifndef PARTRACE_HOOKS_FILES_DESCRIPTORS_H
#define PARTRACE_HOOKS_FILES_DESCRIPTORS_H

#include "runtime/hooks/libc/input.h"

// Replay drops what goes to TARGET_OTHER: pipes, sockets, devices and inherited descriptors.
enum target_kind { TARGET_OTHER, TARGET_STDOUT, TARGET_STDERR, TARGET_FILE };

struct target {
  enum target_kind kind;
  unsigned queue; // of a file
  int copy;       // replay: the kernel's descriptor of a file's copy, which the target owns
};

// The key that orders all traffic through pipes, sockets and event counters: sending gives it to its `begin`
// and receiving to its `end`.
extern __attribute__((visibility("hidden"))) const char descriptors_channel;
#define INPUT_SENDS input_begin(&input, &descriptors_channel)
#define INPUT_RECEIVES (input.key = &descriptors_channel, INPUT_WAITS)

#define INPUT_EXCHANGES (input.key = &descriptors_channel, INPUT_SENDS)
// Recording only.
bool descriptors_is_channel(int number);

void descriptors_start(void);

// Any number is allowed.
const struct target *descriptors_lock(struct hook *hook, int number);
void descriptors_unlock(struct hook *hook, int number);
// For a caller that is not recorded.
const struct target *descriptors_glance(int number);

struct target descriptors_duplicate(struct hook *hook, int number);
void descriptors_install(struct hook *hook, int number, struct target target);
void descriptors_discard(struct target target);

// Logs an outcome, or replaces it by the recorded one, and ends and leaves the hook. Takes and gives a result
// in the kernel's form or the C library's, respectively.
int64_t descriptors_finish(struct hook *hook, const void *key, int64_t result);

// The wrapped calls, for other wrappers. A program may define its own functions of the usual names.
int descriptors_close(int number);
int descriptors_move(int from, int to, int flags);
int descriptors_control(int number, int command, void *argument);

#endif
