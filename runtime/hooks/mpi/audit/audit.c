// Runs a call's rule, and logs remarks.
#include "runtime/hooks/mpi/audit/rules.h"

#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/os/clock.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/script.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum { MISUSES_PER_SITE = 100, COUNTED_SITES = 1024, NO_RESULT = -1 };

static const struct rule rules[CALL_COUNT] = {
#define RULE(call, before, after, ...)                                                                       \
  [CALL_##call] = {before, after, {__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})},
#include "runtime/hooks/mpi/audit/rules.def"
#undef RULE
};

// Calls nest only in callbacks, where they have no hook.
static RUNTIME_TLS const struct gate_call *opened;
static RUNTIME_TLS struct audit current;

int audit_find(const struct audit *audit, enum argument kind, int start) {
  for (int i = start; i < audit->rule->argument_count; i++)
    if (audit->rule->arguments[i] == kind)
      return i;
  return -1;
}

struct origin audit_here(const struct audit *audit) {
  const struct hook *hook = audit->hook;
  return (struct origin){hook->site, position_of(hook->thread), hook->thread->id, hook->call};
}

static bool is_remark(enum event_kind kind) { return kind >= EVENT_mpi_start && kind <= EVENT_mpi_target; }

static void replay_remarks(struct thread *self) {
  for (const struct event *event;
       (event = script_peek(self)) && is_remark(event->kind) && script_tick_of(event) == position_of(self);) {
    script_consume(self);
    position_advance(self);
    // A debugger's goal may be this very step.
    follow_edges((struct edges){0});
  }
}

static void define_call(struct audit *audit, uint64_t *site, uint64_t *call) {
  *site = definitions_site_number(audit->hook->site);
  *call = audit->hook->call;
  definitions_describe_call(audit->hook->call);
}

void audit_remark(struct audit *audit, enum event_kind kind, void *fields) {
  if (mode_get() != MODE_RECORD)
    return;
  struct thread *self = audit->hook->thread;
  union event_fields *as = fields;
  int saved_errno = errno;
  journal_open(self);
  *(uint64_t *)fields = position_of(self);
  if (kind == EVENT_mpi_misuse)
    define_call(audit, &as->mpi_misuse.site, &as->mpi_misuse.call);
  if (kind == EVENT_mpi_object)
    define_call(audit, &as->mpi_object.site, &as->mpi_object.call);
  journal_append(self, kind, clock_now(), fields);
  position_advance(self);
  journal_close(self);
  errno = saved_errno;
}

// A loop must not flood the log. Sites that share a slot take it from each other.
static bool is_news(const struct partrace_site *site, const char *format) {
  static struct {
    uintptr_t key;
    unsigned count;
  } slots[COUNTED_SITES];
  uintptr_t key = (uintptr_t)site * 31 + (uintptr_t)format;
  registry_lock();
  __typeof__(*slots) *slot = &slots[key / sizeof(int32_t) % COUNTED_SITES];
  slot->count = slot->key == key ? slot->count + (slot->count <= MISUSES_PER_SITE) : 1;
  slot->key = key;
  bool is_news = slot->count <= MISUSES_PER_SITE;
  registry_unlock();
  return is_news;
}

bool audit_report(struct audit *audit, struct misuse misuse, const char *format, ...) {
  audit->has_error |= misuse.is_error;
  if (!is_news(misuse.cause ? misuse.origin.site : audit->hook->site, format))
    return false;
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  audit_remark(audit, EVENT_mpi_misuse,
               &(struct event_mpi_misuse){.kind = text_of(misuse.kind),
                                          .is_error = misuse.is_error,
                                          .text = text_of(text),
                                          .cause = text_of(misuse.cause ? misuse.cause : ""),
                                          .cause_thread = misuse.origin.thread,
                                          .cause_tick = misuse.origin.tick,
                                          .missing = misuse.missing});
  return false;
}

void audit_open(const struct gate_call *call) { opened = call; }

void audit_enter(struct hook *hook) {
  const struct gate_call *call = opened;
  opened = NULL;
  current.hook = NULL;
  if (hook_replaying())
    replay_remarks(hook->thread);
  if (!call || call->call != hook->call || (hook_replaying() && !loans_are_wanted()))
    return;
  struct audit *audit = &current;
  *audit = (struct audit){call, &rules[call->call], hook, .result = NO_RESULT};
  if (!lifetime_check(audit)) {
    audit->hook = NULL;
    return;
  }
  arguments_check(audit);
  if (audit->rule->before)
    audit->rule->before(audit);
  audit->origin = audit_here(audit);
}

void audit_return(int result) { current.result = result; }

static void add_object(struct audit *audit, const void *handle, enum object_kind kind) {
  struct object *known = registry_find(handle);
  if (handle == object_descriptions[kind].null || (known && known->name))
    return;
  if (kind == OBJECT_REQUEST)
    requests_add(audit, (MPI_Request)handle);
  else if (known && kind == OBJECT_GROUP && known->kind == kind && known->references)
    known->references++; // Open MPI gives each communicator's own group
  else
    audit->created = registry_add(handle, kind, audit->origin);
}

static void update_objects(struct audit *audit) {
  bool has_changed = audit->freed;
  for (int i = audit->rule->argument_count - 1; i >= 0; i--) {
    int kind = audit->rule->arguments[i] - NEW;
    if (kind <= 0 || kind >= OBJECT_KIND_COUNT)
      break;
    add_object(audit, *ARGUMENT(const void **, i), kind);
    has_changed = true;
  }
  struct object *freed = audit->freed;
  if (freed && !freed->name && freed->references) {
    freed->references--;
    freed->origin = freed->references ? freed->origin : audit->origin;
  }
  if (has_changed && !audit->call->is_logged)
    audit_remark(audit, EVENT_mpi_object, &(struct event_mpi_object){0});
}

static void forget_at(const struct gate_call *call, int index, int count) {
  const void *const *handles = (const void *const *)call->arguments[index];
  for (int i = 0; handles && i < count; i++)
    registry_forget(handles[i]);
}

// A call without a rule may give a handle at the address of one that was freed.
static void forget_results(const struct gate_call *call) {
  for (int i = 0; call->signature[i]; i++) {
    const void *const *result = (const void *const *)call->arguments[i];
    const struct object *object = strchr("lr", call->signature[i]) && result ? registry_find(*result) : NULL;
    if (object && (!object->references || object->kind == OBJECT_GROUP))
      registry_forget(*result);
  }
}

void audit_overlook(const struct gate_call *call, bool has_returned) {
  const struct rule *rule = &rules[call->call];
  if (!thread_self)
    return;
  if (has_returned && !rule->argument_count)
    forget_results(call);
  for (int i = 0; i < rule->argument_count; i++) {
    int kind = rule->arguments[i];
    if (has_returned ? kind >= NEW && kind < FREED
                     : kind == REQUEST || kind >= FREED || call->call == CALL_MPI_Type_commit)
      forget_at(call, i, 1);
    else if (kind == REQUESTS && !has_returned)
      forget_at(call, i, (int)call->arguments[0]);
  }
  if (has_returned && rule->after == types_forget_contents)
    types_forget_contents(&(struct audit){.call = call});
}

// The error classes that blame the caller. Others, such as a missing file, may be nobody's fault.
static void report_failure(struct audit *audit) {
  int class = audit->result;
  if (audit->has_error || !library.active || PMPI_Error_class(audit->result, &class) != MPI_SUCCESS)
    return;
  bool is_argument = class <= MPI_ERR_ARG || class == MPI_ERR_ASSERT || class == MPI_ERR_KEYVAL ||
                     class == MPI_ERR_LOCKTYPE || class == MPI_ERR_WIN || class == MPI_ERR_INFO ||
                     class == MPI_ERR_SIZE || class == MPI_ERR_DISP;
  char text[MPI_MAX_ERROR_STRING] = "";
  if (is_argument && PMPI_Error_string(class, text, &(int){0}) == MPI_SUCCESS)
    INVALID("it fails with %s", text);
}

// These give a handle or its number in place of an error code.
static bool converts_handle(enum call_id call) { return strchr(call_descriptions[call].name, '2'); }

static void conclude(struct audit *audit) {
  if (audit->result == MPI_SUCCESS) {
    update_objects(audit);
    if (!audit->rule->argument_count)
      forget_results(audit->call);
    if (audit->rule->after)
      audit->rule->after(audit);
  } else if (audit->result > 0 && audit->result <= MPI_ERR_LASTCODE && !converts_handle(audit->call->call)) {
    report_failure(audit);
  }
  requests_log_completed(audit);
  if (loans_are_wanted())
    turns_take(audit);
  if (audit->loan)
    loans_settle(audit);
  if (audit->communicator)
    communicator_release(audit->communicator);
}

void audit_leave(struct hook *hook) {
  if (loans_are_wanted())
    remote_take_steps(false);
  if (current.hook == hook)
    conclude(&current);
  if (loans_are_wanted())
    remote_take_steps(true);
  current.hook = NULL;
  if (hook_replaying())
    replay_remarks(hook->thread);
}

void audit_complete(const void *request, bool is_freed) {
  if (current.hook)
    requests_complete(&current, request, is_freed);
}
