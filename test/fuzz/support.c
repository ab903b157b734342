#include "test/fuzz/support.h"

#include "viewer-export/export/caption.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)kind;
  return position->level ? remove(path) : 0;
}

void support_start(void) {
  static char *folder;
  if (!folder)
    folder = g_dir_make_tmp("partrace-fuzz-XXXXXX", NULL);
  g_assert(folder && chdir(folder) == 0);
  g_assert(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

void support_write_file(const char *name, const void *data, size_t size) {
  FILE *file = fopen(name, "we");
  g_assert(file && (!size || fwrite(data, 1, size, file) == size) && fclose(file) == 0);
}

struct tally {
  int64_t messages;
  size_t letters; // makes the sanitizer look at every text
};

static void touch(struct tally *tally, const struct caption *caption) {
  tally->letters += strlen(caption->name) + strlen(caption->category) + strlen(caption->site->file);
}

static void take_state(void *context, const struct model_state *state) {
  struct caption caption;
  g_assert(state->begin < state->end);
  caption_state(&caption, state);
  touch(context, &caption);
}

static void take_link(void *context, const struct model_link *link) {
  struct caption caption;
  g_assert(link->from.time <= link->to.time && link->from.thread->recorded && link->to.thread->recorded);
  caption_link_end(&caption, link, true);
  touch(context, &caption);
  ((struct tally *)context)->messages += link->kind == MODEL_MESSAGE;
}

static void take_instant(void *context, const struct model_instant *instant) {
  struct caption caption;
  caption_instant(&caption, instant);
  touch(context, &caption);
}

static void take_notice(void *context, const struct model_notice *notice) {
  struct caption caption;
  caption_notice(&caption, notice);
  touch(context, &caption);
}

static void take_counter(void *context, const struct model_counter *counter) {
  ((struct tally *)context)->letters += strlen(counter->name) + strlen(counter->label->unit);
}

static void take_communicator(void *context, const struct model_communicator *communicator) {
  for (size_t i = 0; i < communicator->size; i++)
    ((struct tally *)context)->letters += (size_t)communicator->members[i];
}

static void take_collective(void *context, const struct model_collective *collective) {
  for (size_t i = 0; i < collective->count; i++)
    ((struct tally *)context)->letters += collective->members[i].point.thread->rank;
}

int64_t support_read_trace(const char *folder, bool takes_any_order) {
  g_autoptr(GError) error = NULL;
  struct trace *trace = trace_open(folder, &error);
  if (!trace)
    return -1;
  struct tally tally = {0};
  struct model *model = model_open(trace, &(struct model_filter){.to = UINT64_MAX});
  model_read(model,
             &(struct model_sink){&tally, take_state, take_link, take_instant, take_notice, take_counter,
                                  take_communicator, take_collective, .takes_any_order = takes_any_order},
             &error);
  model_close(model);
  trace_close(trace);
  return error ? -1 : tally.messages;
}

void support_import(const char *source, bool keeps_messages) {
  g_assert(mkdir("trace", S_IRWXU) == 0);
  g_autoptr(GError) error = NULL;
  struct import_result result;
  if (import_trace(&(struct import_request){source, "trace", 1000000000}, &result, &error)) {
    int64_t messages = support_read_trace("trace", true);
    g_assert(messages >= 0 && (!keeps_messages || (uint64_t)messages == result.messages));
  } else {
    g_assert(error->domain == TRACE_ERROR);
  }
  g_ptr_array_unref(result.warnings);
}
