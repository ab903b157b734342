#include "runtime/probes/choice.h"

#include "runtime/log/control.h"
#include "runtime/order/timing.h"
#include "runtime/os/lock.h"
#include "runtime/os/own_traffic.h"
#include "runtime/process/facts.h"
#include "runtime/process/folder.h"
#include "runtime/process/options.h"

#include <fcntl.h>

struct request {
  uint32_t line;
  enum control_action action;
  const char *globs;
};

_Atomic uint32_t choice_changes;

static struct lock lock; // guards the requests, and each decision that is made from them
static struct request requests[CONTROL_MAX_REQUESTS];
static uint32_t request_count;
// What has been taken in of the control file, with NULs for its separators.
static char text[CONTROL_MAX_SIZE];
static size_t text_size;
static uint32_t line_count;

static enum option_choice choose(const char *name) {
  enum option_choice initial = options_choose(options.functions, name);
  enum option_choice choice = initial;
  for (const struct request *request = requests; request != requests + request_count; request++) {
    if (request->action == CONTROL_reset)
      choice = initial;
    else if (request->action == CONTROL_only)
      choice = options_choose(request->globs, name);
    else if (options_list_matches(request->globs, name))
      choice = request->action == CONTROL_on ? OPTION_INCLUDES : OPTION_EXCLUDES;
  }
  return choice;
}

uint64_t choice_introduce(const struct partrace_site *function) {
  volatile struct partrace_timing *timing = timing_of(function);
  const char *name = site_reference(&function->function);
  lock_acquire(&lock);
  enum option_choice choice = choose(name ? name : "");
  bool is_timed = choice == OPTION_INCLUDES || (choice == OPTION_IS_SILENT && !timing->is_short);
  uint64_t number = is_timed ? definitions_site_number(function) : 0;
  timing->is_chosen = choice == OPTION_INCLUDES;
  timing->untimed = !is_timed;
  timing->site_number = number;
  lock_release(&lock);
  return number;
}

static void log_request(const struct request *request) {
  writer_append_process(
      EVENT_selection,
      &(struct event_selection){.request = request->line,
                                .action = text_of(control_action_name(request->action)),
                                .globs = {request->globs, strnlen(request->globs, LOG_MAX_BYTES)}});
}

void choice_log(void) {
  if (*options.functions)
    log_request(&(struct request){0, CONTROL_only, options.functions});
  for (uint32_t i = 0; i < request_count; i++)
    log_request(&requests[i]);
}

void choice_default_to_none(void) {
  lock_acquire(&lock);
  if (!*options.functions && !request_count) {
    options.functions = "!*";
    choice_log();
  }
  lock_release(&lock);
}

// Opening the folder first makes a network file system look again for a file that it found missing.
static size_t read_new_text(void) {
  long folder = OS_CALL(open, folder_path(), O_RDONLY | O_DIRECTORY);
  long file = OS_CALL(openat, folder, TRACE_CONTROL_FILE, O_RDONLY | O_NONBLOCK);
  OS_CALL(close, folder);
  if (file < 0)
    return 0;
  long size = OS_CALL(pread64, file, text + text_size, sizeof text - text_size, text_size);
  OS_CALL(close, file);
  if (size <= 0)
    return 0;
  own_bytes_read += (uint64_t)size;
  return (size_t)size;
}

// A line of a later release is skipped, and so never confirmed.
static void take_line(char *line) {
  line_count++;
  const char *action_name = strsep(&line, "\t");
  const char *ranks = strsep(&line, "\t");
  if (!line || (*ranks && !options_ranks_contain(ranks, facts_job()->rank)))
    return;
  for (enum control_action action = 0; action < CONTROL_ACTION_COUNT; action++)
    if (strcmp(action_name, control_action_name(action)) == 0 && request_count < CONTROL_MAX_REQUESTS)
      requests[request_count++] = (struct request){line_count, action, line};
}

static void forget_decision(const struct partrace_site *function) {
  timing_of(function)->site_number = 0;
  timing_of(function)->untimed = false;
}

void choice_follow_requests(void) {
  size_t new_size = read_new_text();
  if (!new_size)
    return;
  const char *end = text + text_size + new_size;
  uint32_t old_count = request_count;
  lock_acquire(&lock);
  for (char *line = text + text_size, *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
       line = newline + 1) {
    *newline = '\0';
    text_size = (size_t)(newline + 1 - text);
    take_line(line);
  }
  if (request_count != old_count) {
    // A thread notes the change at its next timed call, which may come while the change is half made.
    choice_changes++;
    definitions_for_each_function(forget_decision);
    choice_changes++;
  }
  lock_release(&lock);
  for (uint32_t i = old_count; i < request_count; i++)
    log_request(&requests[i]);
  // Other hosts see only the log.
  if (request_count != old_count)
    writer_flush_process();
}
