#include "viewer-export/import/logs.h"

#include "viewer-export/import/events.h"
#include "viewer-export/import/nesting.h"
#include "viewer-export/trace/composer.h"

// Times after 2001 count from 1970, and not from the run's start.
#define EPOCH_THRESHOLD INT64_C(1000000000000000000)

static int compare_ranks(const void *left, const void *right) {
  uint32_t a = (*(const struct import_process *const *)left)->rank;
  uint32_t b = (*(const struct import_process *const *)right)->rank;
  return (a > b) - (a < b);
}

// Messages belong to the world unless the format says otherwise.
static void define_world(struct staging *staging) {
  if (!staging->messages && !g_tree_nnodes(staging->communicators))
    return;
  struct import_communicator *world = staging_communicator(staging, IMPORT_WORLD);
  if (world->is_defined)
    return;
  g_ptr_array_set_size(world->members, 0);
  g_ptr_array_extend(world->members, staging->processes, NULL, NULL);
}

static void share_communicators(struct staging *staging) {
  define_world(staging);
  for (GTreeNode *node = g_tree_node_first(staging->communicators); node; node = g_tree_node_next(node)) {
    struct import_communicator *communicator = g_tree_node_value(node);
    if (!communicator->is_defined)
      g_ptr_array_sort(communicator->members, compare_ranks);
    for (guint i = 0; i < communicator->members->len; i++) {
      GPtrArray *own = ((struct import_process *)communicator->members->pdata[i])->communicators;
      if (!own->len || own->pdata[own->len - 1] != communicator)
        g_ptr_array_add(own, communicator);
    }
  }
}

static void open_log(const struct staging *staging, struct import_process *process, const char *folder) {
  if (process->composer)
    return;
  struct bytes empty = composer_text("");
  struct event_process start = {.rank = process->rank,
                                .ranks = staging->rank_count,
                                .launcher = empty,
                                .host = composer_text(process->host),
                                .directory = empty,
                                .wall_time = staging->wall_time,
                                .cpu_features = empty};
  process->composer = composer_open(folder, &start, 0, staging->error);
  COMPOSE(process->composer, COMPOSER_PROCESS, 0, imported, .format = composer_text(staging->format),
          .source = composer_text(staging->source), .creator = composer_text(staging->creator));
  if (*process->name)
    COMPOSE(process->composer, COMPOSER_PROCESS, 0, process_name, .name = composer_text(process->name));
}

static void close_log(struct import_process *process, struct import_result *result) {
  result->ranks += process->composer != NULL;
  if (process->composer)
    composer_close(g_steal_pointer(&process->composer));
}

static int64_t choose_origin(struct staging *staging) {
  if (staging->first_time < EPOCH_THRESHOLD)
    return MIN(staging->first_time, 0);
  staging->wall_time = (uint64_t)staging->first_time;
  return staging->first_time;
}

// The counters of processes come first, then one thread after another.
static void write_items(struct staging *staging, const char *folder, struct import_result *result) {
  int64_t origin = choose_origin(staging);
  struct import_point point;
  struct import_item item;
  bool has_item = staging_next(staging, &point, &item);
  for (; has_item && !point.thread; has_item = staging_next(staging, &point, &item)) {
    struct import_process *owner = item.counter.process ? item.counter.process : staging->processes->pdata[0];
    item.counter.process = owner;
    open_log(staging, owner, folder);
    events_write_point((struct event_target){owner, COMPOSER_PROCESS, (uint64_t)(point.time - origin)},
                       &item);
  }
  while (has_item) {
    struct import_thread *thread = point.thread;
    open_log(staging, thread->process, folder);
    struct nesting *nesting = nesting_start(staging, thread, (uint64_t)(point.time - origin));
    for (; has_item && point.thread == thread; has_item = staging_next(staging, &point, &item))
      nesting_add(nesting, (uint64_t)(point.time - origin), &item);
    nesting_finish(nesting);
    result->threads++;
    if (!--thread->process->unwritten_threads)
      close_log(thread->process, result);
  }
}

void logs_write(struct staging *staging, const char *folder, struct import_result *result) {
  if (staging->first_time == INT64_MAX) {
    g_set_error(staging->error, TRACE_ERROR, TRACE_ERROR_CORRUPT, "%s holds no events", staging->source);
    return;
  }
  if (!staging->processes->len)
    staging_add_process(staging, NULL, NULL);
  g_ptr_array_sort(staging->processes, compare_ranks);
  staging->rank_count =
      ((struct import_process *)staging->processes->pdata[staging->processes->len - 1])->rank + 1;
  share_communicators(staging);
  if (composer_start_job(folder, staging->error))
    write_items(staging, folder, result);
  for (guint i = 0; i < staging->processes->len; i++)
    close_log(staging->processes->pdata[i], result);
}
