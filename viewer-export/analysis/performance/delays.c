#include "viewer-export/analysis/performance/delays.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_AHEAD = 64 };

// Counted in delays.
struct extent {
  uint64_t first;
  uint64_t count;
};

struct thread_delays {
  GArray *extents;       // null if there is none, and once the settled ones are stored
  struct extent settled; // those that were not yet read back
  struct delay *ahead;   // those that were, and were not yet taken
  size_t ahead_count;
};

struct delays {
  int descriptor; // -1 until the first delay
  uint64_t count;
  GError **error;
  GArray *current;
  size_t thread_count;
  struct thread_delays threads[];
};

struct delays *delays_new(size_t thread_count, GError **error) {
  struct delays *delays = g_malloc0(sizeof *delays + thread_count * sizeof(struct thread_delays));
  *delays = (struct delays){-1, 0, error, g_array_new(false, false, sizeof(struct delay)), thread_count};
  return delays;
}

void delays_report_to(struct delays *delays, GError **error) { delays->error = error; }

void delays_free(struct delays *delays) {
  for (size_t i = 0; i < delays->thread_count; i++) {
    g_clear_pointer(&delays->threads[i].extents, g_array_unref);
    g_free(delays->threads[i].ahead);
  }
  if (delays->descriptor >= 0)
    close(delays->descriptor);
  g_array_unref(delays->current);
  g_free(delays);
}

static void fail(const struct delays *delays, int cause) {
  g_set_error(delays->error, G_FILE_ERROR, g_file_error_from_errno(cause),
              "cannot keep the waits in %s: %s; set TMPDIR to a folder with room", g_get_tmp_dir(),
              g_strerror(cause));
}

static void move(const struct delays *delays, void *items, struct extent extent, bool is_writing) {
  size_t size = extent.count * sizeof(struct delay);
  for (size_t done = 0; done < size && !*delays->error;) {
    off_t offset = (off_t)(extent.first * sizeof(struct delay) + done);
    ssize_t moved = is_writing ? pwrite(delays->descriptor, (char *)items + done, size - done, offset)
                               : pread(delays->descriptor, (char *)items + done, size - done, offset);
    if (moved > 0)
      done += (size_t)moved;
    else if (!moved || errno != EINTR)
      fail(delays, moved ? errno : EIO);
  }
}

static struct extent store(struct delays *delays, const struct delay *items, size_t count) {
  if (delays->descriptor < 0 && !*delays->error) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "partrace-waits-XXXXXX", NULL);
    delays->descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (delays->descriptor < 0 || unlink(path) != 0)
      fail(delays, errno);
  }
  struct extent extent = {delays->count, count};
  delays->count += count;
  move(delays, (void *)items, extent, true);
  return extent;
}

void delays_add(struct delays *delays, uint32_t thread, const struct delay *items, size_t count) {
  GArray **extents = &delays->threads[thread].extents;
  if (!*extents)
    *extents = g_array_new(false, false, sizeof(struct extent));
  struct extent extent = store(delays, items, count);
  g_array_append_val(*extents, extent);
}

// Within one call, late senders come first, and of those the latest. The order is total, so that it does not
// depend on the workers.
static int compare(const void *first, const void *second) {
  const struct delay *a = first;
  const struct delay *b = second;
  if (a->begin != b->begin)
    return tally_ascending(a->begin, b->begin);
  if (a->cause != b->cause)
    return a->cause - b->cause;
  if (a->end != b->end)
    return tally_descending(a->end, b->end);
  return tally_ascending(a->cause_thread, b->cause_thread) ?: tally_ascending(a->cause_site, b->cause_site);
}

// Delays come nearly in order, which insertion is quickest for; it gives up where they do not.
static void sort(GArray *delays) {
  enum { MOVES_FOR_EACH = 16 };
  struct delay *all = (void *)delays->data;
  size_t moves = 0;
  for (size_t i = 1; i < delays->len; i++) {
    struct delay inserted = all[i];
    size_t place = i;
    for (; place && compare(&all[place - 1], &inserted) > 0; place--)
      all[place] = all[place - 1];
    all[place] = inserted;
    moves += i - place;
    if (moves > (size_t)MOVES_FOR_EACH * delays->len) {
      g_array_sort(delays, compare);
      return;
    }
  }
}

static void load_sorted(struct delays *delays, GArray *extents) {
  GArray *all = g_array_set_size(delays->current, 0);
  for (guint i = 0; extents && i < extents->len; i++) {
    struct extent extent = g_array_index(extents, struct extent, i);
    g_array_set_size(all, all->len + extent.count);
    move(delays, &g_array_index(all, struct delay, all->len - extent.count), extent, false);
  }
  if (*delays->error)
    g_array_set_size(all, 0);
  sort(all);
}

// A message that was sent during the last probe is what that one waited for.
static void blame_probe(struct delay *delay, struct delay *probe) {
  if (delay->cause != CAUSE_late_sender || delay->end <= probe->begin || delay->end > probe->end)
    return;
  delay->begin = probe->begin;
  delay->site = probe->site;
  delay->call = probe->call;
  probe->end = 0;
}

const struct delay *delays_settle(struct delays *delays, uint32_t thread, size_t *count) {
  load_sorted(delays, delays->threads[thread].extents);
  struct delay *all = (void *)delays->current->data;
  struct delay probe = {0};
  struct delay last = {0}; // as it was before it was cut
  size_t kept = 0;
  for (guint i = 0; i < delays->current->len; i++) {
    struct delay delay = all[i];
    if (delay.cause == DELAY_PROBE) {
      probe = delay;
      continue;
    }
    blame_probe(&delay, &probe);
    // One late partner in an exchange is both a late sender and a late receiver.
    bool is_same_partner = kept && delay.begin == last.begin && delay.cause_thread == last.cause_thread;
    uint64_t begin = MAX(delay.begin, last.end);
    if (delay.cause != DELAY_BIRTH && (is_same_partner || delay.end <= begin))
      continue;
    all[kept] = last = delay;
    all[kept++].begin = MIN(begin, delay.end);
  }
  *count = kept;
  return all;
}

bool delays_take_last(struct delays *delays, uint32_t thread, uint64_t time, struct delay *wait) {
  struct thread_delays *own = &delays->threads[thread];
  if (own->extents) {
    size_t count = 0;
    const struct delay *waits = delays_settle(delays, thread, &count);
    own->settled = store(delays, waits, count);
    g_clear_pointer(&own->extents, g_array_unref);
  }
  do {
    if (!own->ahead_count) {
      own->ahead_count = MIN(own->settled.count, READ_AHEAD);
      own->settled.count -= own->ahead_count;
      own->ahead = g_renew(struct delay, own->ahead, own->ahead_count);
      move(delays, own->ahead, (struct extent){own->settled.first + own->settled.count, own->ahead_count},
           false);
    }
    if (!own->ahead_count || *delays->error)
      return false;
    *wait = own->ahead[--own->ahead_count];
  } while (wait->end > time);
  return true;
}
