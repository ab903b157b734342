#include "viewer-export/viewer/index/series.h"

#include "viewer-export/viewer/index/digest.h"

static GArray *level_at(const struct series *series, guint level) { return series->levels->pdata[level]; }

static const struct series_node *node_at(const struct series *series, guint level, guint index) {
  return &g_array_index(level_at(series, level), struct series_node, index);
}

// Appends the node's records to the home's scratch array. A block that cannot be read has none.
static void load(const struct series *series, struct series_home *home, const struct series_node *node) {
  const uint8_t *next = series->tail_bytes;
  if (node != &series->tail) {
    next = g_byte_array_set_size(home->packed, (guint)node->size + RECORD_MAX_SIZE)->data;
    if (!blocks_read(home->blocks, node->offset, home->packed->data, node->size))
      return;
  }
  const uint8_t *end = next + node->size;
  guint count = home->records->len;
  g_array_set_size(home->records, count + (guint)node->size / RECORD_MIN_SIZE + 1);
  for (struct record_base base = {0}; next < end; count++)
    next = record_unpack(next, &base, &g_array_index(home->records, struct record, count));
  g_array_set_size(home->records, count);
}

static void write_digest(const struct series *series, struct series_home *home, struct series_node *parent) {
  struct record *records = (struct record *)home->records->data;
  size_t count = home->records->len;
  if (!count)
    return;
  parent->scale = digest_choose_scale(records, count, parent->scale);
  count = series->kind == SERIES_STATES ? digest_states(records, count, parent->scale, home->catalog)
                                        : digest_values(records, count, parent->scale);
  uint8_t *start = g_byte_array_set_size(home->packed, (guint)count * RECORD_MAX_SIZE)->data;
  uint8_t *end = start;
  struct record_base base = {0};
  for (size_t i = 0; i < count; i++)
    end = record_pack(end, &base, &records[i]);
  parent->size = (uint64_t)(end - start);
  parent->offset = blocks_append(home->blocks, start, parent->size);
}

static struct series_node make_parent(const struct series *series, struct series_home *home,
                                      const struct series_node *children) {
  struct series_node parent = {.begin = UINT64_MAX};
  g_array_set_size(home->records, 0);
  for (const struct series_node *child = children; child != children + SERIES_FANOUT; child++) {
    parent.begin = MIN(parent.begin, child->begin);
    parent.end = MAX(parent.end, child->end);
    parent.scale = series->kind == SERIES_LINKS ? UINT64_MAX : MAX(parent.scale, child->scale);
    parent.labels |= child->labels;
    parent.count += child->count;
    if (series->kind != SERIES_LINKS)
      load(series, home, child);
  }
  write_digest(series, home, &parent);
  return parent;
}

static void close_leaf(struct series *series, struct series_home *home) {
  struct series_node node = series->tail;
  node.offset = blocks_append(home->blocks, series->tail_bytes, node.size);
  series->tail = (struct series_node){0};
  series->base = (struct record_base){0};
  if (!series->levels)
    series->levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (guint level = 0;; level++) {
    if (level == series->levels->len)
      g_ptr_array_add(series->levels, g_array_new(false, false, sizeof node));
    guint count = g_array_append_val(level_at(series, level), node)->len;
    if (count % SERIES_FANOUT)
      return;
    node = make_parent(series, home, node_at(series, level, count - SERIES_FANOUT));
  }
}

void series_append(struct series *series, struct series_home *home, const struct record *record) {
  struct series_node *tail = &series->tail;
  if (tail->size + RECORD_MAX_SIZE > series->tail_room) {
    series->tail_room += MAX(series->tail_room / 2, 2 * RECORD_MAX_SIZE);
    series->tail_bytes = g_realloc(series->tail_bytes, series->tail_room);
  }
  uint8_t *end = record_pack(series->tail_bytes + tail->size, &series->base, record);
  tail->size = (uint64_t)(end - series->tail_bytes);
  tail->begin = tail->count ? MIN(tail->begin, record->begin) : record->begin;
  tail->end = MAX(tail->end, record->end);
  tail->labels |= record_label_bit(record->label);
  if (++tail->count == SERIES_LEAF_RECORDS)
    close_leaf(series, home);
}

void series_append_open(struct series *series, const struct record *record) {
  if (!series->open)
    series->open = g_array_new(false, false, sizeof *record);
  g_array_append_vals(series->open, record, 1);
}

void series_seal(struct series *series, struct series_home *home) {
  if (series->tail.count)
    close_leaf(series, home);
  g_clear_pointer(&series->tail_bytes, g_free);
  series->tail_room = 0;
}

void series_clear(struct series *series) {
  g_free(series->tail_bytes);
  g_clear_pointer(&series->open, g_array_unref);
  g_clear_pointer(&series->levels, g_ptr_array_unref);
}

struct walker {
  const struct series *series;
  struct series_home *home;
  const struct series_walk *walk;
};

static bool hand_over(const struct series_walk *walk, struct record *records, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (records[i].end >= walk->from && records[i].begin <= walk->to && kept++ != i)
      records[kept - 1] = records[i];
  return !kept || walk->take(walk->context, records, kept);
}

static bool visit_range(const struct walker *walker, guint level, guint first, guint count);

static bool visit(const struct walker *walker, const struct series_node *node, guint level, guint index) {
  const struct series_walk *walk = walker->walk;
  if (!node->count || node->end < walk->from || node->begin > walk->to)
    return true;
  enum series_verdict verdict = walk->judge ? walk->judge(walk->context, node) : SERIES_TAKE;
  if (verdict == SERIES_SKIP)
    return true;
  if (level && (verdict == SERIES_DESCEND || node->scale > walk->tolerance))
    return visit_range(walker, level - 1, index * SERIES_FANOUT, SERIES_FANOUT);
  GArray *records = g_array_set_size(walker->home->records, 0);
  load(walker->series, walker->home, node);
  return hand_over(walk, (struct record *)records->data, records->len);
}

static bool visit_range(const struct walker *walker, guint level, guint first, guint count) {
  for (guint i = 0; i < count; i++) {
    guint index = first + (walker->walk->is_backward ? count - 1 - i : i);
    if (!visit(walker, node_at(walker->series, level, index), level, index))
      return false;
  }
  return true;
}

// In order of time, the parts are each level's nodes without a parent from the top down, the tail, and the
// open records.
static bool visit_part(const struct walker *walker, guint part, guint level_count) {
  const struct series *series = walker->series;
  if (part < level_count) {
    guint level = level_count - 1 - part;
    guint count = level_at(series, level)->len;
    return visit_range(walker, level, count - count % SERIES_FANOUT, count % SERIES_FANOUT);
  }
  if (part == level_count)
    return visit(walker, &series->tail, 0, 0);
  if (!series->open)
    return true;
  GArray *records = g_array_set_size(walker->home->records, 0);
  g_array_append_vals(records, series->open->data, series->open->len);
  return hand_over(walker->walk, (struct record *)records->data, records->len);
}

void series_walk(const struct series *series, struct series_home *home, const struct series_walk *walk) {
  struct walker walker = {series, home, walk};
  guint level_count = series->levels ? series->levels->len : 0;
  for (guint i = 0, last = level_count + 1; i <= last; i++)
    if (!visit_part(&walker, walk->is_backward ? last - i : i, level_count))
      return;
}

struct nearest {
  uint64_t time;
  uint64_t distance;
  struct record *found;
};

static bool take_nearest(void *context, const struct record *records, size_t count) {
  struct nearest *nearest = context;
  uint64_t time = nearest->time;
  for (const struct record *record = records; record != records + count; record++) {
    uint64_t distance = time < record->begin ? record->begin - time
                        : time < record->end ? 0
                                             : time - record->end + 1;
    if (distance < nearest->distance) {
      nearest->distance = distance;
      *nearest->found = *record;
    }
  }
  return false;
}

bool series_find(const struct series *series, struct series_home *home, uint64_t time, uint64_t reach,
                 struct record *found) {
  struct nearest nearest = {time, reach + 1, found};
  struct series_walk walk = {time + 1, time + MAX(reach, 1), .context = &nearest, .take = take_nearest};
  series_walk(series, home, &walk);
  if (reach && nearest.distance) {
    walk.from = time - MIN(time, reach);
    walk.to = time;
    walk.is_backward = true;
    series_walk(series, home, &walk);
  }
  return nearest.distance <= reach;
}
