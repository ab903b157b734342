// A trace has only the accesses that took a line from another thread, so the verdicts rest on those.
#include "viewer-export/analysis/performance/sharing.h"

#include "runtime/abi.h"

enum {
  // A process with more addresses than this forgets those that have hardly moved yet.
  REMEMBERED_ADDRESSES = 1 << 16,
  FEW_TRANSFERS = 4,
  LISTED_ADDRESSES = 512,
  VISITOR_BITS = 64,
};

static bool has_moved_often(const void *entry) {
  return ((const struct address_sums *)entry)->transfers >= FEW_TRANSFERS;
}

static bool is_listed(const void *entry) {
  const struct address_sums *sums = entry;
  return !sums->key.second && has_moved_often(entry) && sums->has_returned;
}

void sharing_take_transfer(const struct thread_survey *taker, const struct model_state *transfer) {
  struct process_survey *process = taker->process;
  struct tally *addresses = &process->addresses;
  if (addresses->count >= process->address_limit + REMEMBERED_ADDRESSES) {
    tally_keep(addresses, has_moved_often);
    process->address_limit = 2 * addresses->count;
  }
  uint32_t thread = transfer->thread->index + 1;
  struct address_sums *line = tally_obtain(addresses, transfer->transfer.address / PARTRACE_LINE_SIZE, 1);
  // Otherwise this is a write after a read, which only completes the last transfer.
  bool has_changed_hands = line->last_thread != thread;
  line->last_thread = thread;
  line->transfers++;
  uint64_t line_writes = line->writes += transfer->transfer.is_write;

  struct address_sums *sums = tally_obtain(addresses, transfer->transfer.address, 0);
  // Data that is only read goes to each thread once, which is no contention.
  uint64_t visitor = 1ULL << transfer->thread->position % VISITOR_BITS;
  guint threads = transfer->thread->recorded->process->threads->len;
  bool returns = has_changed_hands && sums->visitors & visitor &&
                 (threads <= VISITOR_BITS || line_writes || sums->transfers >= threads);
  if (returns && sums->last_thread != thread)
    sums->after_other++;
  // The lock's last holder may well have used this address, after another had brought it the line.
  else if (returns && !taker->is_guarded)
    sums->after_self++;
  sums->visitors |= visitor;
  sums->has_returned |= returns;
  sums->last_thread = thread;
  sums->transfers++;
  sums->line_writes = line_writes;
  sums->writes += transfer->transfer.is_write;
  sums->stall_time += transfer->end - transfer->begin;
  if (transfer->transfer.is_write || !sums->writes)
    sums->access = (struct deed){transfer->begin, transfer->thread->index, transfer->site->id};
}

static int compare(const void *first, const void *second) {
  const struct address_sums *a = first;
  const struct address_sums *b = second;
  return tally_descending(a->transfers, b->transfers)
             ?: tally_ascending(a->access.thread, b->access.thread) ?: tally_ascending(a->key.first, b->key.first);
}

void sharing_finish(struct survey *survey, struct process_survey *process) {
  struct tally *addresses = &process->addresses;
  tally_keep(addresses, is_listed);
  if (addresses->count) {
    qsort(addresses->entries, addresses->count, sizeof(struct address_sums), compare);
    courier_send(&survey->courier,
                 (struct parcel){PARCEL_ADDRESSES, 0, addresses->entries,
                                 MIN(addresses->count, LISTED_ADDRESSES) * sizeof(struct address_sums)});
  }
  tally_clear(addresses);
}

GArray *sharing_list(const struct model *model, GArray *sums) {
  g_array_sort(sums, compare);
  GArray *entries = g_array_new(false, false, sizeof(struct variable_entry));
  for (guint i = 0; i < MIN(sums->len, LISTED_ADDRESSES); i++) {
    const struct address_sums *address = &g_array_index(sums, struct address_sums, i);
    // What is written once and then only read moves because of its neighbours. An update can be logged as a
    // read, so that is believed only if the neighbours' writes explain half of its moves.
    uint64_t explained = (address->line_writes - address->writes) * __builtin_popcountll(address->visitors);
    bool is_written = address->writes > 1 || address->after_other > 2 * explained;
    struct variable_entry entry = {
        .address = address->key.first,
        .transfers = address->transfers,
        .true_transfers = is_written ? address->after_other : 0,
        .false_transfers = address->after_self + (is_written ? 0 : address->after_other),
        .stall_time = address->stall_time,
        .thread = address->access.thread,
        .time = address->access.time,
        .site = place_of_id(model->trace, address->access.site),
    };
    g_array_append_val(entries, entry);
  }
  return entries;
}

const char *variable_entry_sharing(const struct variable_entry *entry) {
  enum { CLEAR_MAJORITY = 3 };
  if (entry->true_transfers > CLEAR_MAJORITY * entry->false_transfers)
    return "true sharing";
  if (entry->false_transfers > CLEAR_MAJORITY * entry->true_transfers)
    return "false sharing";
  return entry->true_transfers ? "both" : "unknown";
}
