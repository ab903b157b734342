// The file has an entry for each clock, and then a checksum of the entries and of what they were made from.
#include "viewer-export/model/clocks/cache.h"

#include "runtime/log/codec.h"
#include "viewer-export/trace/contents.h"

enum { LEAST_EVENTS = 1 << 20 };

struct entry {
  uint64_t bound;
  int64_t corrections[TRACE_CLOCK_SEGMENTS + 1];
};

static size_t entries_size(const struct trace *trace) { return trace->clocks->len * sizeof(struct entry); }

static uint32_t find_checksum(const struct trace *trace, const void *entries) {
  uint32_t checksum = codec_checksum(entries, entries_size(trace));
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    const struct trace_clock *clock = process->clock;
    const uint64_t facts[] = {checksum,     process->rank, process->event_count, clock->index,
                              clock->first, clock->last,   clock->wall_offset};
    checksum = codec_checksum(facts, sizeof facts);
  }
  return checksum;
}

bool cache_load(const struct trace *trace) {
  g_autofree char *path = g_build_filename(trace->folder, TRACE_CLOCKS_FILE, NULL);
  g_autofree char *bytes = NULL;
  struct stat status;
  gsize size = entries_size(trace) + sizeof(uint32_t);
  if (stat(path, &status) != 0 || (gsize)status.st_size != size ||
      !g_file_get_contents(path, &bytes, &size, NULL) || size != (gsize)status.st_size ||
      *(uint32_t *)(bytes + entries_size(trace)) != find_checksum(trace, bytes))
    return false;
  for (guint i = 0; i < trace->clocks->len; i++) {
    struct trace_clock *clock = trace->clocks->pdata[i];
    const struct entry *entry = (const struct entry *)bytes + i;
    clock->is_corrected = true;
    clock->bound = entry->bound;
    memcpy(clock->corrections, entry->corrections, sizeof entry->corrections);
  }
  return true;
}

void cache_store(const struct trace *trace) {
  uint64_t events = 0;
  for (guint i = 0; i < trace->processes->len; i++)
    events += ((const struct trace_process *)trace->processes->pdata[i])->event_count;
  if (events < LEAST_EVENTS)
    return;
  g_autoptr(GString) bytes = g_string_new(NULL);
  for (guint i = 0; i < trace->clocks->len; i++) {
    const struct trace_clock *clock = trace->clocks->pdata[i];
    struct entry entry = {.bound = clock->bound};
    memcpy(entry.corrections, clock->corrections, sizeof entry.corrections);
    g_string_append_len(bytes, (const char *)&entry, sizeof entry);
  }
  uint32_t checksum = find_checksum(trace, bytes->str);
  g_string_append_len(bytes, (const char *)&checksum, sizeof checksum);
  g_autofree char *path = g_build_filename(trace->folder, TRACE_CLOCKS_FILE, NULL);
  g_file_set_contents_full(path, bytes->str, (gssize)bytes->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
