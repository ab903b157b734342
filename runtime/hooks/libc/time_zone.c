// Local time. Its results are logged, so a replay does not depend on its host's time zone.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/libc/redirected.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ZONE_NAME_SIZE = 16, MAX_ZONE_NAMES = 256 };

typedef char zone_name[ZONE_NAME_SIZE];

// A name lasts for ever.
static char *lasting_name(const zone_name name) {
  static zone_name names[MAX_ZONE_NAMES];
  static struct lock lock;
  lock_acquire(&lock);
  size_t index = 0;
  while (index < MAX_ZONE_NAMES - 1 && *names[index] && strncmp(names[index], name, ZONE_NAME_SIZE - 1) != 0)
    index++;
  if (!*names[index])
    memcpy(names[index], name, ZONE_NAME_SIZE - 1);
  lock_release(&lock);
  return names[index];
}

// Ends and leaves the hook. Logs the fields, if there are any, and the variables that describe the zone.
static int64_t finish(struct hook *hook, int64_t result, struct tm *fields) {
  struct {
    struct tm fields;
    long offset;
    long has_daylight;
    zone_name names[3];
  } state;
  memset(&state, 0, sizeof state);
  if (!hook_replaying()) {
    const char *names[] = {tzname[0], tzname[1], fields && result != -1 ? fields->tm_zone : NULL};
    for (size_t i = 0; i < 3; i++)
      (void)snprintf(state.names[i], ZONE_NAME_SIZE, "%s", names[i] ? names[i] : "");
    state.fields = fields ? *fields : state.fields;
    state.offset = timezone;
    state.has_daylight = daylight;
    if (result == -1)
      hook_keep_errno(hook);
  }
  result = hook_end_with_data(hook, NULL, result, &state, sizeof state);
  if (hook_replaying()) {
    tzname[0] = lasting_name(state.names[0]);
    tzname[1] = lasting_name(state.names[1]);
    timezone = state.offset;
    daylight = (int)state.has_daylight;
  }
  if (fields) {
    *fields = state.fields;
    fields->tm_zone = lasting_name(state.names[2]);
  }
  hook_leave(hook);
  return result;
}

DEFINE_WRAPPER(void, tzset, (void)) {
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_tzset, NULL, 0);
  if (!is_hooked || !hook_replaying())
    NEXT(tzset)();
  if (is_hooked)
    finish(&hook, 0, NULL);
}

// Only the forms with static results look at TZ again.
static struct tm *break_down(const time_t *time, struct tm *fields, bool rereads_zone) {
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_localtime, NULL, 0);
  if (rereads_zone && (!is_hooked || !hook_replaying()))
    REAL(tzset)();
  if (!is_hooked)
    return REAL(localtime_r)(time, fields);
  struct tm found = {0};
  if (finish(&hook, hook_replaying() || REAL(localtime_r)(time, &found) ? 0 : -1, &found) != 0)
    return NULL;
  access_copy_out(fields, &found, sizeof found);
  return fields;
}

DEFINE_WRAPPER(struct tm *, localtime_r, (const time_t *time, struct tm *fields)) {
  return break_down(time, fields, false);
}

// Threads race on the static results as they do in the C library.
static struct {
  alignas(PARTRACE_LINE_SIZE) struct tm fields;
  char text[128];
} latest;

DEFINE_WRAPPER(struct tm *, localtime, (const time_t *time)) {
  return break_down(time, &latest.fields, true);
}

DEFINE_WRAPPER(struct tm *, gmtime, (const time_t *time)) {
  struct tm found = {0};
  if (!gmtime_r(time, &found))
    return NULL;
  access_copy_out(&latest.fields, &found, sizeof found);
  return &latest.fields;
}

// NOLINTBEGIN(bugprone-unsafe-functions,cert-msc24-c,cert-msc33-c): C defines ctime by asctime
DEFINE_WRAPPER(char *, asctime, (const struct tm *fields)) {
  struct tm copy;
  char text[sizeof latest.text];
  if (fields)
    access_copy_in(&copy, fields, sizeof copy);
  // Only asctime itself takes years of more than four digits, and it also reports the errors.
  if (!fields || !asctime_r(&copy, text))
    return NEXT(asctime)(fields);
  access_copy_out(latest.text, text, strlen(text) + 1);
  return latest.text;
}

DEFINE_WRAPPER(char *, ctime_r, (const time_t *time, char *text)) {
  struct tm fields;
  return break_down(time, &fields, false) ? asctime_r(&fields, text) : NULL;
}

DEFINE_WRAPPER(char *, ctime, (const time_t *time)) {
  struct tm fields;
  return break_down(time, &fields, true) ? wrapper_asctime(&fields) : NULL;
}
// NOLINTEND(bugprone-unsafe-functions,cert-msc24-c,cert-msc33-c)

DEFINE_WRAPPER(time_t, mktime, (struct tm * fields)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_mktime, NULL, 0))
    return NEXT(mktime)(fields);
  struct tm normal = *fields;
  time_t result = finish(&hook, hook_replaying() ? 0 : NEXT(mktime)(&normal), &normal);
  access_copy_out(fields, &normal, sizeof normal);
  return result;
}
WRAPPER_ALIAS(timelocal, mktime)
