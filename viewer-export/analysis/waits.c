#include "viewer-export/analysis/waits.h"

#include "viewer-export/trace/selection.h"

#include <inttypes.h>

enum { WORLD_ID = 1, ANY = -1, SHOWN_ITEMS = 4 };

struct hold {
  const struct trace_thread *thread;
  const struct trace_site *site;
};

struct request {
  bool is_send;
  int64_t peer;
  int64_t tag;
  const struct trace_thread *poster;
};

// Keys are recorded numbers.
struct process_waits {
  GHashTable *holds;       // lock -> GArray of struct hold, never empty
  GTree *requests;         // number -> struct request, until a call completes it
  GHashTable *collectives; // communicator -> how many the rank has entered
};

struct waits {
  const struct trace *trace;
  GHashTable *processes; // struct trace_process -> struct process_waits, for those that were read
  GHashTable *members;   // communicator -> GArray of int64_t
};

static gpointer key_of(uint64_t number) {
  return GSIZE_TO_POINTER(number); // NOLINT(performance-no-int-to-ptr)
}

static int compare_newest_first(const void *left, const void *right, void *unused) {
  (void)unused;
  return (left < right) - (left > right);
}

static void free_process(void *untyped) {
  struct process_waits *process = untyped;
  g_hash_table_unref(process->holds);
  g_tree_unref(process->requests);
  g_hash_table_unref(process->collectives);
  g_free(process);
}

struct waits *waits_new(const struct trace *trace) {
  struct waits waits = {trace, g_hash_table_new_full(NULL, NULL, NULL, free_process),
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  return g_memdup2(&waits, sizeof waits);
}

void waits_free(struct waits *waits) {
  g_hash_table_unref(waits->processes);
  g_hash_table_unref(waits->members);
  g_free(waits);
}

static struct process_waits *process_of(const struct waits *waits, const struct waits_call *call) {
  struct process_waits *process = g_hash_table_lookup(waits->processes, call->thread->process);
  if (!process) {
    process = g_new(struct process_waits, 1);
    *process = (struct process_waits){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                                      g_tree_new_full(compare_newest_first, NULL, NULL, g_free),
                                      g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(waits->processes, (gpointer)call->thread->process, process);
  }
  return process;
}

static GArray *obtain_array(GHashTable *arrays, uint64_t key, guint element_size) {
  GArray *array = g_hash_table_lookup(arrays, key_of(key));
  if (!array)
    g_hash_table_insert(arrays, key_of(key), array = g_array_new(false, false, element_size));
  return array;
}

static void acquire(struct process_waits *process, const struct waits_call *call) {
  struct hold hold = {call->thread, call->site};
  g_array_append_val(obtain_array(process->holds, call->object, sizeof hold), hold);
}

// Ends the thread's own latest hold, or else another thread's.
static bool release(struct process_waits *process, const struct waits_call *call) {
  GArray *holds = g_hash_table_lookup(process->holds, key_of(call->object));
  if (!holds)
    return false;
  guint index = holds->len - 1;
  while (index && g_array_index(holds, struct hold, index).thread != call->thread)
    index--;
  if (!g_array_remove_index(holds, index)->len)
    g_hash_table_remove(process->holds, key_of(call->object));
  return true;
}

static bool takes_lock(enum call_role role) {
  return role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock;
}

void waits_begin(struct waits *waits, struct waits_call *call) {
  struct process_waits *process = process_of(waits, call);
  enum call_role role = call->function->role;
  if (role == ROLE_unlock || role == ROLE_read_write_unlock || role == ROLE_condition_wait)
    call->has_released = release(process, call);
}

static void post(struct process_waits *process, struct waits_call *call, uint64_t number,
                 struct request request) {
  call->requests[request.is_send] = number;
  g_tree_insert(process->requests, key_of(number), g_memdup2(&request, sizeof request));
}

void waits_add_detail(struct waits *waits, struct waits_call *call, const struct trace_event *event) {
  struct process_waits *process = process_of(waits, call);
  const union event_fields *as = &event->as;
  switch (event->kind) {
  case EVENT_condition:
    call->condition = as->condition.address;
    break;
  case EVENT_mpi_send:
    post(process, call, as->mpi_send.request,
         (struct request){true, as->mpi_send.peer, as->mpi_send.tag, call->thread});
    break;
  case EVENT_mpi_post:
    post(process, call, as->mpi_post.request,
         (struct request){false, as->mpi_post.peer, as->mpi_post.tag, call->thread});
    break;
  case EVENT_mpi_sent:
    g_tree_remove(process->requests, key_of(as->mpi_sent.request));
    break;
  case EVENT_mpi_receive:
    g_tree_remove(process->requests, key_of(as->mpi_receive.request));
    break;
  case EVENT_mpi_collective:
    call->communicator = as->mpi_collective.communicator;
    call->collective =
        GPOINTER_TO_SIZE(g_hash_table_lookup(process->collectives, key_of(call->communicator))) + 1;
    g_hash_table_insert(process->collectives, key_of(call->communicator), key_of(call->collective));
    break;
  case EVENT_mpi_communicator: {
    GArray *members = obtain_array(waits->members, as->mpi_communicator.communicator, sizeof(int64_t));
    if (members->len == as->mpi_communicator.first)
      g_array_append_vals(members, as->mpi_communicator.members.items, as->mpi_communicator.members.count);
    break;
  }
  default:
    break;
  }
}

void waits_end(struct waits *waits, const struct waits_call *call, int64_t result) {
  enum call_role role = call->function->role;
  if ((takes_lock(role) && result == 0) || (role == ROLE_condition_wait && call->has_released))
    acquire(process_of(waits, call), call);
  if (role == ROLE_mpi_send || role == ROLE_mpi_receive || role == ROLE_mpi_send_receive)
    for (size_t i = 0; i < WAITS_OWN_REQUESTS; i++)
      g_tree_remove(process_of(waits, call)->requests, key_of(call->requests[i]));
}

static gboolean remove_holds(void *lock, void *untyped, void *thread) {
  (void)lock;
  GArray *holds = untyped;
  for (guint i = holds->len; i-- > 0;)
    if (g_array_index(holds, struct hold, i).thread == thread)
      g_array_remove_index(holds, i);
  return !holds->len;
}

void waits_forget_thread(struct waits *waits, const struct trace_thread *thread) {
  struct process_waits *process = process_of(waits, &(struct waits_call){.thread = thread});
  g_hash_table_foreach_remove(process->holds, remove_holds, (void *)thread);
  for (GTreeNode *node = g_tree_node_first(process->requests); node;) {
    void *number = g_tree_node_key(node);
    if (((const struct request *)g_tree_node_value(node))->poster == thread)
      g_tree_remove(process->requests, number);
    node = g_tree_upper_bound(process->requests, number);
  }
}

static void append_rest(GString *out, guint count) {
  if (count > SHOWN_ITEMS)
    g_string_append_printf(out, "; and %u more", count - SHOWN_ITEMS);
}

static void explain_lock(GString *out, const struct process_waits *process, uint64_t lock) {
  g_string_append_printf(out, "lock 0x%" PRIx64, lock);
  const GArray *holds = g_hash_table_lookup(process->holds, key_of(lock));
  for (guint i = 0; holds && i < MIN(holds->len, SHOWN_ITEMS); i++) {
    const struct hold *hold = &g_array_index(holds, struct hold, i);
    g_string_append_printf(out, "%s by thread %u", i ? ";" : ", held", hold->thread->number);
    if (hold->site->id)
      g_string_append_printf(out, " since %s:%u", hold->site->file, hold->site->line);
  }
  append_rest(out, holds ? holds->len : 0);
}

static void explain_request(GString *out, const char *separator, const struct request *request) {
  g_string_append_printf(out, "%s%s ", separator, request->is_send ? "send to" : "receive from");
  if (request->peer >= 0)
    g_string_append_printf(out, "rank %" PRId64, request->peer);
  else
    g_string_append(out, request->peer == ANY ? "any rank" : "an unknown rank");
  if (request->tag == ANY)
    g_string_append(out, ", any tag");
  else
    g_string_append_printf(out, ", tag %" PRId64, request->tag);
}

// A wait does not log which requests it was given, so these are the rank's, newest first.
static void explain_pending(GString *out, GTree *requests) {
  GTreeNode *node = g_tree_node_first(requests);
  for (int shown = 0; node && shown < SHOWN_ITEMS; shown++, node = g_tree_node_next(node))
    explain_request(out, shown ? "; " : "pending: ", g_tree_node_value(node));
  append_rest(out, (guint)g_tree_nnodes(requests));
}

// Null if there is none, or if some member was not read.
static char *name_latecomers(const struct waits *waits, const struct waits_call *call) {
  const GArray *members = g_hash_table_lookup(waits->members, key_of(call->communicator));
  struct selection *late = selection_new();
  bool has_any = false;
  bool knows_all = true;
  for (guint i = 0; members && i < members->len && knows_all; i++) {
    uint32_t rank = (uint32_t)g_array_index(members, int64_t, i);
    const struct trace_process *recorded = trace_find_process(waits->trace, rank);
    const struct process_waits *member = g_hash_table_lookup(waits->processes, recorded);
    knows_all = member && !recorded->has_gap;
    if (member && GPOINTER_TO_SIZE(g_hash_table_lookup(member->collectives, key_of(call->communicator))) <
                      call->collective) {
      selection_add(late, rank, rank);
      has_any = true;
    }
  }
  char *text = has_any && knows_all ? selection_format_ranks(late) : NULL;
  selection_free(late);
  return text;
}

static void explain_collective(GString *out, const struct waits *waits, const struct waits_call *call) {
  if (call->thread->process->has_gap)
    g_string_append(out, "a collective of ");
  else
    g_string_append_printf(out, "collective %" PRIu64 " of ", call->collective);
  if (call->communicator == WORLD_ID)
    g_string_append(out, "MPI_COMM_WORLD");
  else
    g_string_append_printf(out, "communicator %" PRIu64, call->communicator);
  g_autofree char *latecomers = name_latecomers(waits, call);
  if (latecomers)
    g_string_append_printf(out, "; not entered by %s", latecomers);
}

char *waits_explain(const struct waits *waits, const struct waits_call *call) {
  const struct process_waits *process = process_of(waits, call);
  enum call_role role = call->function->role;
  GString *out = g_string_new(NULL);
  for (size_t i = 0; i < WAITS_OWN_REQUESTS; i++) {
    const struct request *request = g_tree_lookup(process->requests, key_of(call->requests[i]));
    if (request)
      explain_request(out, out->len ? "; " : "", request);
  }
  if (call->collective && call->communicator)
    explain_collective(out, waits, call);
  else if (role == ROLE_mpi_wait)
    explain_pending(out, process->requests);
  else if (takes_lock(role))
    explain_lock(out, process, call->object);
  else if (role == ROLE_thread_join)
    g_string_append_printf(out, "the end of thread %" PRIu64, call->argument);
  else if (role == ROLE_condition_wait)
    g_string_append_printf(out, "condition 0x%" PRIx64 ", then lock 0x%" PRIx64, call->condition,
                           call->object);
  else if (role == ROLE_semaphore_wait || role == ROLE_barrier)
    g_string_append_printf(out, "%s 0x%" PRIx64, role == ROLE_barrier ? "barrier" : "semaphore",
                           call->object);
  return g_string_free(out, false);
}
