#include "viewer-export/model/clocks/samples.h"

#include "viewer-export/model/model.h"
#include "viewer-export/trace/timebase.h"

#include <math.h>

enum { MOST_BINS = 512, LEAST_BINS = 4, MOST_SAMPLES = 1 << 17, MOST_PAIRS = 1 << 14, SPARE_PAIRS = 8 };
enum { FENCE_INIT, FENCE_FINALIZE, FENCES, NO_FENCE = FENCES };

struct moment {
  uint64_t time;
  uint64_t clock;
};

// With a fence, the two are one process's entry to it and exit from it.
struct precedence {
  struct moment before;
  struct moment after;
  uint64_t fence;
};

struct gathering {
  const struct trace *trace;
  bool wants_all_violations;
  GHashTable *places; // in `pairs`, from 1, by their clocks
  GPtrArray *pairs;   // of arrays of `bins` samples
  size_t bins;
  GArray *fences[FENCES]; // of struct precedence
  GByteArray *forwarded;  // of struct precedence; null in the leader
};

// Undoes the corrections, which change far more slowly than time does.
static double place_of(const struct trace *trace, struct moment moment) {
  enum { REFINEMENTS = 4 };
  const struct trace_clock *clock = trace->clocks->pdata[moment.clock];
  uint64_t recorded = clock->first;
  for (int i = 0; i < REFINEMENTS; i++)
    recorded += moment.time - timebase_convert(clock, recorded);
  return CLAMP((double)(int64_t)(recorded - clock->first) * clock->segments_per_ns / TRACE_CLOCK_SEGMENTS, 0,
               1);
}

static void halve_bins(struct gathering *gathering) {
  gathering->bins /= 2;
  for (guint i = 0; i < gathering->pairs->len; i++) {
    struct sample *bins = gathering->pairs->pdata[i];
    for (size_t bin = 0; bin < gathering->bins; bin++)
      bins[bin] = bins[2 * bin + (bins[2 * bin + 1].slack < bins[2 * bin].slack)];
    gathering->pairs->pdata[i] = g_renew(struct sample, bins, gathering->bins);
  }
}

// Where all talk to all, some pairs tell enough. Those with the first clock keep the rest connected.
static struct sample *obtain_bins(struct gathering *gathering, const struct sample *sample) {
  void *key = GSIZE_TO_POINTER((uint64_t)sample->from << 32 | sample->to);
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->places, key));
  if (place)
    return gathering->pairs->pdata[place - 1];
  size_t most = MOST_PAIRS + (size_t)SPARE_PAIRS * gathering->trace->clocks->len;
  if (gathering->wants_all_violations && sample->slack < 0)
    most *= SPARE_PAIRS;
  if (gathering->pairs->len >= most && sample->from && sample->to)
    return NULL;
  if (gathering->pairs->len * gathering->bins > MOST_SAMPLES && gathering->bins > LEAST_BINS)
    halve_bins(gathering);
  struct sample *bins = g_new(struct sample, gathering->bins);
  for (size_t bin = 0; bin < gathering->bins; bin++)
    bins[bin] = (struct sample){.slack = INFINITY};
  g_ptr_array_add(gathering->pairs, bins);
  g_hash_table_insert(gathering->places, key, GUINT_TO_POINTER(gathering->pairs->len));
  return bins;
}

static void add(struct gathering *gathering, struct precedence known) {
  if (known.fence == NO_FENCE && known.before.clock == known.after.clock)
    return;
  if (gathering->forwarded) {
    g_byte_array_append(gathering->forwarded, (const uint8_t *)&known, sizeof known);
    return;
  }
  if (known.fence != NO_FENCE) {
    g_array_append_val(gathering->fences[known.fence], known);
    return;
  }
  struct sample sample = {(uint32_t)known.before.clock, (uint32_t)known.after.clock,
                          .to_place = place_of(gathering->trace, known.after),
                          (double)(int64_t)(known.after.time - known.before.time)};
  struct sample *bins = obtain_bins(gathering, &sample);
  size_t bin = MIN((size_t)(sample.to_place * (double)gathering->bins), gathering->bins - 1);
  if (!bins || sample.slack >= bins[bin].slack)
    return;
  sample.from_place = place_of(gathering->trace, known.before);
  bins[bin] = sample;
}

static struct moment moment_at(const struct model_thread *thread, uint64_t time) {
  return (struct moment){time, thread->recorded->process->clock->index};
}

static void add_message(void *context, const struct model_link *link) {
  if (link->kind != MODEL_MESSAGE)
    return;
  add(context, (struct precedence){moment_at(link->from.thread, link->from.time),
                                   moment_at(link->to.thread, link->to.time), NO_FENCE});
  enum call_id call = link->from.call->id;
  if (link->completed.thread && (call == CALL_MPI_Ssend || call == CALL_MPI_Issend))
    add(context, (struct precedence){moment_at(link->posted.thread, link->posted.since),
                                     moment_at(link->completed.thread, link->completed.time), NO_FENCE});
}

// Every entry comes before every exit. It is enough to say so of the latest entry and the earliest exit.
// While the clocks are far off those are wrong, so the first of each is taken too.
static void add_all_pairs(struct gathering *gathering, const GArray *entries, const GArray *exits) {
  const struct moment *in = (const void *)entries->data;
  const struct moment *out = (const void *)exits->data;
  if (!entries->len || !exits->len)
    return;
  struct moment latest = in[0];
  struct moment earliest = out[0];
  for (guint i = 0; i < entries->len; i++)
    latest = in[i].time > latest.time ? in[i] : latest;
  for (guint i = 0; i < exits->len; i++) {
    earliest = out[i].time < earliest.time ? out[i] : earliest;
    add(gathering, (struct precedence){latest, out[i], NO_FENCE});
    add(gathering, (struct precedence){in[0], out[i], NO_FENCE});
  }
  for (guint i = 0; i < entries->len; i++) {
    add(gathering, (struct precedence){in[i], earliest, NO_FENCE});
    add(gathering, (struct precedence){in[i], out[0], NO_FENCE});
  }
}

// In these, whoever gets data gets some from everyone who gives any.
static bool joins_all(enum call_id call) {
  static const enum call_id calls[] = {CALL_MPI_Barrier,
                                       CALL_MPI_Bcast,
                                       CALL_MPI_Reduce,
                                       CALL_MPI_Allreduce,
                                       CALL_MPI_Gather,
                                       CALL_MPI_Gatherv,
                                       CALL_MPI_Scatter,
                                       CALL_MPI_Scatterv,
                                       CALL_MPI_Allgather,
                                       CALL_MPI_Allgatherv,
                                       CALL_MPI_Alltoall,
                                       CALL_MPI_Reduce_scatter,
                                       CALL_MPI_Reduce_scatter_block};
  for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
    if (call == calls[i])
      return true;
  return false;
}

static void add_collective(void *context, const struct model_collective *collective) {
  enum call_id call = collective->members->point.call->id;
  if (collective->has_two_groups || !joins_all(call))
    return;
  g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct moment));
  g_autoptr(GArray) exits = g_array_new(false, false, sizeof(struct moment));
  for (size_t i = 0; i < collective->count; i++) {
    const struct model_member *member = &collective->members[i];
    if (member->point.call->id != call || member->collective.root != collective->members->collective.root)
      return;
    struct moment entry = moment_at(member->point.thread, member->point.since);
    struct moment exit = moment_at(member->point.thread, member->point.time);
    g_array_append_vals(entries, &entry, call == CALL_MPI_Barrier || member->collective.sent_bytes);
    g_array_append_vals(exits, &exit, call == CALL_MPI_Barrier || member->collective.received_bytes);
  }
  add_all_pairs(context, entries, exits);
}

// Open MPI lets no process out of these two before all have entered.
static void add_fence(void *context, const struct model_state *state) {
  enum call_id call = state->kind == MODEL_CALL ? state->call.function->id : CALL_COUNT;
  bool is_init = call == CALL_MPI_Init || call == CALL_MPI_Init_thread;
  if ((is_init || call == CALL_MPI_Finalize) && !state->is_unfinished && !state->call.result)
    add(context,
        (struct precedence){moment_at(state->thread, state->begin), moment_at(state->thread, state->end),
                            is_init ? FENCE_INIT : FENCE_FINALIZE});
}

static void close_fence(struct gathering *gathering, GArray *visits) {
  g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct moment));
  g_autoptr(GArray) exits = g_array_new(false, false, sizeof(struct moment));
  for (guint i = 0; i < visits->len; i++) {
    g_array_append_val(entries, g_array_index(visits, struct precedence, i).before);
    g_array_append_val(exits, g_array_index(visits, struct precedence, i).after);
  }
  add_all_pairs(gathering, entries, exits);
  g_array_unref(visits);
}

static void become_helper(void *context) { ((struct gathering *)context)->forwarded = g_byte_array_new(); }

static void pack(void *context, GByteArray *out, bool is_last G_GNUC_UNUSED) {
  GByteArray *forwarded = ((struct gathering *)context)->forwarded;
  g_byte_array_append(out, forwarded->data, forwarded->len);
  g_byte_array_set_size(forwarded, 0);
}

static void unpack(void *context, const uint8_t *data, size_t size, bool is_last G_GNUC_UNUSED) {
  for (size_t i = 0; i < size / sizeof(struct precedence); i++)
    add(context, ((const struct precedence *)data)[i]);
}

GArray *samples_gather(const struct trace *trace, bool wants_all_violations) {
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
  struct gathering gathering = {trace, wants_all_violations, places, pairs, .bins = MOST_BINS};
  for (size_t i = 0; i < FENCES; i++)
    gathering.fences[i] = g_array_new(false, false, sizeof(struct precedence));
  g_autoptr(GError) error = NULL;
  struct model *model = model_open(trace, &(struct model_filter){.to = UINT64_MAX});
  model_read(model,
             &(struct model_sink){&gathering, add_fence, add_message, .collective = add_collective,
                                  .work = "aligning clocks", .takes_early_links = true, .pack = pack,
                                  .unpack = unpack, .become_helper = become_helper},
             &error);
  model_close(model);
  for (size_t i = 0; i < FENCES; i++)
    close_fence(&gathering, gathering.fences[i]);
  if (error)
    return NULL;

  GArray *samples = g_array_new(false, false, sizeof(struct sample));
  for (size_t i = 0; i < pairs->len * gathering.bins; i++) {
    const struct sample *sample = (struct sample *)pairs->pdata[i / gathering.bins] + i % gathering.bins;
    g_array_append_vals(samples, sample, isfinite(sample->slack) != 0);
  }
  return samples;
}

double samples_least_slack(const GArray *samples) {
  double least = INFINITY;
  FOR_EACH_SAMPLE(sample, samples)
  least = MIN(least, sample->slack);
  return least;
}
