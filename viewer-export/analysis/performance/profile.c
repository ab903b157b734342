#include "viewer-export/analysis/performance/profile.h"

// In a thread's tree, node 0 is its life, and a parent comes before its children.
struct thread_node {
  struct tally_key key; // the parent and the site; the name
  uint64_t count;
  uint64_t total;
  uint64_t self;
  uint64_t minimum;
  uint64_t maximum;
  uint32_t host; // where its callees go: itself, unless it is recursive
  uint8_t kind;
  bool is_recursive;
  bool is_repeated; // its flat entry is open further up
  bool is_estimate;
};

struct merged {
  struct tally_key key;
  struct profile_entry entry;
  uint32_t last_thread; // plus 1
  uint64_t last_thread_self;
};

struct profile {
  const struct trace *trace;
  struct tally tree; // keys are as in a thread's tree, with parents counted from 1
  struct tally flat;
};

static uint64_t place(uint32_t parent, uint32_t site) { return (uint64_t)parent << 32 | site; }
static uint32_t parent_of(struct tally_key key) { return (uint32_t)(key.first >> 32); }
static uint32_t site_of(struct tally_key key) { return (uint32_t)key.first; }

static bool is_flat_by_site(enum model_state_kind kind) {
  return kind == MODEL_FUNCTION || kind == MODEL_CONSTRUCT;
}

static const char recorder_name[] = "(recorder)";

const char *profile_name(const struct model_state *state) {
  static const char *const constructs[] = {
      [MODEL_REGION] = "parallel region", [MODEL_LOOP] = "loop",     [MODEL_SECTIONS] = "sections",
      [MODEL_SINGLE] = "single",          [MODEL_MASKED] = "masked", [MODEL_TASK] = "task"};
  switch (state->kind) {
  case MODEL_FUNCTION:
    return state->site->function;
  case MODEL_CALL:
    return profile_is_recorders(state) ? recorder_name : state->call.function->name;
  case MODEL_CONSTRUCT:
    return constructs[state->construct.kind];
  case MODEL_NAMED:
  case MODEL_ASIDE:
    return state->named.label->name;
  case MODEL_LIFE:
    return "(outside timed functions)";
  default:
    return recorder_name;
  }
}

const char *profile_kind_name(enum model_state_kind kind) {
  switch (kind) {
  case MODEL_FUNCTION:
    return "function";
  case MODEL_CALL:
    return "call";
  case MODEL_CONSTRUCT:
    return "construct";
  case MODEL_NAMED:
  case MODEL_ASIDE:
    return "region";
  case MODEL_LIFE:
    return "outside";
  default:
    return "recorder";
  }
}

static uint32_t add_node(struct tally *nodes, struct tally_key key, enum model_state_kind kind) {
  uint32_t index = nodes->count;
  struct thread_node *node = tally_add(nodes, key);
  *node = (struct thread_node){key, .minimum = UINT64_MAX, .host = index, .kind = kind};
  for (uint32_t above = parent_of(key); above;) {
    const struct thread_node *ancestor = tally_at(nodes, above);
    bool is_same_name = ancestor->key.second == key.second && ancestor->kind == kind;
    node->is_recursive |= is_same_name && site_of(ancestor->key) == site_of(key);
    node->is_repeated |= node->is_recursive || (is_same_name && !is_flat_by_site(kind));
    above = parent_of(ancestor->key);
  }
  if (node->is_recursive)
    node->host = parent_of(key);
  return index;
}

static uint64_t cut_begin(const struct model_state *state, const struct model_filter *filter) {
  return MAX(state->begin, filter->from + state->depth);
}

// A state is first seen when it, or something inside it, ends. Returns its level.
static struct profile_level *open_level(struct thread_profile *profile, const struct model_state *state,
                                        const struct model_filter *filter) {
  const struct model_state *known = state;
  while (known && profile->levels[known->depth].begin != cut_begin(known, filter))
    known = known->parent;
  for (uint32_t depth = known ? known->depth + 1 : 0; depth <= state->depth; depth++) {
    const struct model_state *opened = state;
    while (opened->depth > depth)
      opened = opened->parent;
    uint32_t node = depth ? profile->levels[depth - 1].node : 0;
    uint32_t host = depth ? ((struct thread_node *)tally_at(&profile->nodes, node))->host : 0;
    struct tally_key key = {profile_is_recorders(opened) ? 0 : place(host, opened->site->id),
                            (uintptr_t)profile_name(opened)};
    uint32_t found = tally_locate(&profile->nodes, key);
    node = found
               ? found - 1
               : add_node(&profile->nodes, key, profile_is_recorders(opened) ? MODEL_TRANSFER : opened->kind);
    profile->levels[depth] = (struct profile_level){cut_begin(opened, filter), .node = node};
  }
  return &profile->levels[state->depth];
}

static void deepen(struct thread_profile *profile, uint32_t depth) {
  profile->nodes.entry_size = sizeof(struct thread_node);
  profile->levels = g_renew(struct profile_level, profile->levels, 2 * (size_t)depth + 2);
  while (profile->level_count < 2 * depth + 2)
    profile->levels[profile->level_count++] = (struct profile_level){.begin = UINT64_MAX};
}

uint64_t thread_profile_add(struct thread_profile *profile, const struct model_state *state,
                            uint64_t duration, const struct model_filter *filter) {
  if (state->depth >= profile->level_count)
    deepen(profile, state->depth);
  struct profile_level *level = open_level(profile, state, filter);
  uint64_t self = duration - MIN(level->children, duration);
  bool is_stall = profile_is_recorders(state);
  if (state->depth) {
    level[-1].children += duration;
    level[-1].stalls += level->stalls + (is_stall ? self : 0);
  }
  duration = is_stall ? self : duration - MIN(level->stalls, duration);
  level->begin = UINT64_MAX;

  struct thread_node *node = tally_at(&profile->nodes, level->node);
  node->count += !(state->kind == MODEL_NAMED && state->named.is_continued);
  node->total += duration;
  node->self += self;
  node->minimum = MIN(node->minimum, duration);
  node->maximum = MAX(node->maximum, duration);
  node->is_estimate |= state->is_estimate;
  return self;
}

static void prefetch(const void *data, size_t size) {
  enum { LINE = 64, MOST = 32 * LINE };
  for (size_t offset = 0; offset < MIN(size, MOST); offset += LINE)
    __builtin_prefetch((const char *)data + offset);
}

void thread_profile_prefetch(const struct thread_profile *profile) {
  prefetch(profile->levels, profile->level_count * sizeof *profile->levels);
  prefetch(profile->nodes.slots, profile->nodes.slot_count * sizeof *profile->nodes.slots);
  prefetch(profile->nodes.entries, profile->nodes.count * sizeof(struct thread_node));
}

void thread_profile_clear(struct thread_profile *profile) {
  tally_clear(&profile->nodes);
  g_free(profile->levels);
  *profile = (struct thread_profile){0};
}

// The number of nodes, then each node and its name.
void thread_profile_pack(struct thread_profile *profile, GByteArray *out) {
  g_byte_array_append(out, (const void *)&profile->nodes.count, sizeof profile->nodes.count);
  for (uint32_t i = 0; i < profile->nodes.count; i++) {
    const struct thread_node *node = tally_at(&profile->nodes, i);
    const char *name = (const char *)node->key.second; // NOLINT(performance-no-int-to-ptr)
    g_byte_array_append(out, (const void *)node, sizeof *node);
    g_byte_array_append(out, (const void *)name, strlen(name) + 1);
  }
  thread_profile_clear(profile);
}

struct profile *profile_new(const struct trace *trace) {
  struct profile *profile = g_new(struct profile, 1);
  *profile = (struct profile){trace, TALLY_OF(struct merged), TALLY_OF(struct merged)};
  return profile;
}

void profile_free(struct profile *profile) {
  tally_clear(&profile->tree);
  tally_clear(&profile->flat);
  g_free(profile);
}

static void merge(struct merged *into, const struct profile_entry *part, uint32_t thread) {
  struct profile_entry *entry = &into->entry;
  if (!entry->name)
    *entry = (struct profile_entry){part->name,
                                    part->kind,
                                    part->site,
                                    .minimum = UINT64_MAX,
                                    .slowest_thread = thread,
                                    .is_recursive = part->is_recursive};
  entry->count += part->count;
  entry->total += part->total;
  entry->self += part->self;
  entry->minimum = MIN(entry->minimum, part->minimum);
  entry->maximum = MAX(entry->maximum, part->maximum);
  entry->is_estimate |= part->is_estimate;
  if (into->last_thread != thread + 1) {
    entry->threads++;
    into->last_thread = thread + 1;
    into->last_thread_self = 0;
  }
  into->last_thread_self += part->self;
  if (into->last_thread_self > entry->thread_maximum ||
      (into->last_thread_self == entry->thread_maximum && thread < entry->slowest_thread)) {
    entry->thread_maximum = into->last_thread_self;
    entry->slowest_thread = thread;
  }
}

void profile_add_thread(struct profile *profile, uint32_t thread, const uint8_t *packed) {
  uint32_t count;
  memcpy(&count, packed, sizeof count);
  packed += sizeof count;
  g_autofree uint32_t *in_tree = g_new0(uint32_t, count + 1);
  for (uint32_t i = 0; i < count; i++) {
    struct thread_node node;
    memcpy(&node, packed, sizeof node);
    const char *name = g_intern_string((const char *)packed + sizeof node);
    packed += sizeof node + strlen(name) + 1;
    uint32_t parent = in_tree[parent_of(node.key)];
    if (node.minimum == UINT64_MAX) { // a call that the model does not show
      in_tree[i] = parent;
      continue;
    }
    struct profile_entry part = {name,
                                 node.kind,
                                 place_of_id(profile->trace, site_of(node.key)),
                                 node.count,
                                 i && !node.is_recursive ? node.total : node.self,
                                 node.self,
                                 node.minimum,
                                 node.maximum,
                                 .is_recursive = node.is_recursive,
                                 .is_estimate = node.is_estimate};
    struct merged *branch = tally_obtain(&profile->tree, place(parent, part.site->id), (uintptr_t)name);
    merge(branch, &part, thread);
    in_tree[i] = i ? tally_index(&profile->tree, branch) + 1 : 0;

    part.is_recursive = false;
    part.total = node.is_repeated ? 0 : part.total;
    part.site = is_flat_by_site(node.kind) ? part.site : profile->trace->sites->pdata[0];
    merge(tally_obtain(&profile->flat, place(node.kind, part.site->id), (uintptr_t)name), &part, thread);
  }
}

static int compare_names(const struct profile_entry *a, const struct profile_entry *b) {
  return strcmp(a->name, b->name) ?: tally_ascending(a->site->id, b->site->id) ?: (int)a->kind - (int)b->kind;
}

static int compare_self(const void *first, const void *second) {
  const struct profile_entry *a = first;
  const struct profile_entry *b = second;
  return tally_descending(a->self, b->self) ?: compare_names(a, b);
}

GArray *profile_list_flat(const struct profile *profile) {
  GArray *entries = g_array_new(false, false, sizeof(struct profile_entry));
  for (uint32_t i = 0; i < profile->flat.count; i++)
    g_array_append_val(entries, ((struct merged *)tally_at(&profile->flat, i))->entry);
  g_array_sort(entries, compare_self);
  return entries;
}

static int compare_totals(const void *first, const void *second) {
  const struct profile_entry *a = &((const struct merged *)first)->entry;
  const struct profile_entry *b = &((const struct merged *)second)->entry;
  return tally_descending(a->total, b->total) ?: compare_names(a, b);
}

GArray *profile_list_tree(const struct profile *profile) {
  const struct tally *tree = &profile->tree;
  GSList **children = g_new0(GSList *, tree->count + 1);
  for (uint32_t i = 0; i < tree->count; i++) {
    struct merged *branch = tally_at(tree, i);
    uint32_t parent = parent_of(branch->key);
    branch->entry.depth = parent ? ((struct merged *)tally_at(tree, parent - 1))->entry.depth + 1 : 0;
    children[parent] = g_slist_prepend(children[parent], branch);
  }
  GArray *entries = g_array_new(false, false, sizeof(struct profile_entry));
  for (GSList *next = g_slist_sort(children[0], compare_totals); next;) {
    const struct merged *branch = next->data;
    g_array_append_val(entries, branch->entry);
    next = g_slist_concat(g_slist_sort(children[tally_index(tree, branch) + 1], compare_totals),
                          g_slist_delete_link(next, next));
  }
  g_free((void *)children);
  return entries;
}
