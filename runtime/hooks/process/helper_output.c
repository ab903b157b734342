#include "runtime/hooks/process/helper_output.h"

#include "runtime/hooks/process/relay.h"
#include "runtime/hooks/process/spool.h"
#include "runtime/os/system.h"
#include "runtime/process/fork_family.h"

#include <unistd.h>

struct recorded_lock console_lock;

// All under the console's lock.
static char buffer[SPOOL_PIECE_SIZE];
static bool holds_spool;
static bool is_concluding;

static _Atomic bool has_concluded;

void helper_output_expect(struct hook *hook) {
  if (!hook_replaying())
    spool_open();
  hook_lock(hook, &console_lock);
  hook_unlock(hook, &console_lock);
}

static bool has_relays(void) {
  for (size_t i = 0; i < SPOOL_SLOTS; i++)
    if (spool->slots[i].state != SLOT_FREE && !spool->slots[i].is_abandoned)
      return true;
  return false;
}

static bool is_pending(void) {
  return spool && (has_relays() || spool->size || (spool->loss && !spool->is_loss_logged));
}

// What a forked child leaves, the rank collects, if it still runs.
static bool is_last_collector(void) { return !family_is_child() || spool->has_rank_ended; }

static void abandon_relays(void) {
  if (has_relays())
    spool_lose(LOSS_OUTLIVED);
  for (size_t i = 0; i < SPOOL_SLOTS; i++)
    spool->slots[i].is_abandoned = true;
}

static void log_pieces(struct hook *hook) {
  relay_catch_up(is_concluding);
  holds_spool = spool_lock_for_program();
  if (is_concluding && is_last_collector())
    abandon_relays();
  if (!holds_spool) {
    if (is_pending())
      spool_lose(LOSS_LIMIT);
    return;
  }
  struct piece piece = {0};
  for (uint64_t offset = 0; spool_read(&offset, &piece, buffer);) {
    hook_data(hook, &piece, sizeof piece);
    hook_data(hook, buffer, piece.size);
  }
  spool_clear();
}

// The list ends with a piece of no stream, whose size is an `enum loss`.
static void record_turn(struct hook *hook) {
  struct piece end = {0};
  if (spool) {
    log_pieces(hook);
    if (spool->loss && !atomic_exchange(&spool->is_loss_logged, true))
      end.size = spool->loss;
  }
  hook_data(hook, &end, sizeof end);
}

static void report(enum loss loss) {
  os_message("a helper command's output is not repeated %s",
             loss == LOSS_DEVICE
                 ? "where it went to a terminal or device; to keep it, record into a pipe or file"
             : loss == LOSS_OUTLIVED ? "from where the program ended, since the helper ran on"
                                     : "in full, since the recording could not keep it");
}

static void replay_turn(struct hook *hook) {
  struct piece piece = {0};
  while (hook_peek(hook)) {
    hook_data(hook, &piece, sizeof piece);
    if (!piece.stream) {
      if (piece.size)
        report(piece.size);
      return;
    }
    size_t size = piece.size < sizeof buffer ? piece.size : sizeof buffer;
    hook_data(hook, buffer, size);
    relay_write(piece.stream == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO, buffer, size);
  }
}

void helper_output_begin_turn(struct hook *hook) { (hook_replaying() ? replay_turn : record_turn)(hook); }

void helper_output_end_turn(void) {
  if (holds_spool)
    spool_unlock();
  holds_spool = false;
}

static bool was_logged(struct hook *hook) {
  const struct event *next = hook_poll_will_miss(hook) ? NULL : hook_peek(hook);
  return next && next->kind == EVENT_begin && next->as.begin.call == CALL_helper_output &&
         next->as.begin.argument == hook->argument;
}

static void collect(bool is_last) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_helper_output, NULL, is_last))
    return;
  if (hook_replaying() ? was_logged(&hook) : is_pending()) {
    hook_begin(&hook, NULL);
    hook_lock(&hook, &console_lock);
    is_concluding = is_last;
    family_begin_output(&hook);
    family_end_output();
    is_concluding = false;
    hook_unlock(&hook, &console_lock);
    hook_end(&hook, NULL, 0);
  }
  has_concluded = is_last;
  hook_leave(&hook);
}

void helper_output_collect(void) { collect(false); }
void helper_output_conclude(void) { collect(true); }

void helper_output_note_rest(void) {
  if (!spool || !is_last_collector())
    return;
  if (!has_concluded && is_pending())
    hook_unsupported("a helper command's output just before a crash or kill");
  abandon_relays();
  spool->has_rank_ended = true;
}
