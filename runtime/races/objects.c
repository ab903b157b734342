// A hash table in which the objects of a granule share a bucket, and neighbours share a page.
#include "runtime/races/objects.h"

#include "runtime/os/vectors.h"
#include "runtime/races/checker.h"
#include "runtime/races/shadow.h"
#include "runtime/races/store.h"

enum { BUCKETS = 1048573, STRIPES = 256, SET_SPREAD = 64, SHORT_CLOCK = 64 };

static struct object **buckets;
static struct {
  _Alignas(64) struct lock lock;
} stripes[STRIPES];

void objects_init(void) { buckets = (struct object **)store_map(BUCKETS * sizeof *buckets); }

static size_t bucket_of(const struct object_set *set, uintptr_t address) {
  return (address / GRANULE_SIZE + (uintptr_t)set / SET_SPREAD) % BUCKETS;
}

static struct lock *lock_of(size_t bucket) { return &stripes[bucket % STRIPES].lock; }

// Returns with the bucket locked.
static struct object **find_link(const struct object_set *set, uintptr_t address) {
  size_t bucket = bucket_of(set, address);
  lock_acquire(lock_of(bucket));
  struct object **link = &buckets[bucket];
  while (*link && ((*link)->address != address || (*link)->set != set))
    link = &(*link)->next_in_bucket;
  return link;
}

struct object *objects_lock(struct object_set *set, uintptr_t address) {
  struct object **link = find_link(set, address);
  if (*link)
    return *link;
  struct object *object = *link = store_allocate(sizeof *object);
  object->address = address;
  object->set = set;
  if (set)
    object->next_in_set = atomic_exchange(&set->first, object);
  else
    shadow_ensure(address)->objects[shadow_granule(address) / 64] |= 1ULL << shadow_granule(address) % 64;
  return object;
}

struct object *objects_lock_if_known(struct object_set *set, uintptr_t address) {
  struct object *object = *find_link(set, address);
  if (!object)
    lock_release(lock_of(bucket_of(set, address)));
  return object;
}

void objects_unlock(const struct object *object) {
  lock_release(lock_of(bucket_of(object->set, object->address)));
}

void objects_read(struct object_set *set, uintptr_t address, int which, struct vector_clock *clock) {
  struct object *object = objects_lock_if_known(set, address);
  if (!object)
    return;
  vector_clock_join(clock, &object->clocks[which]);
  objects_unlock(object);
}

void objects_publish(struct object_set *set, uintptr_t address, int which, const struct checker *checker) {
  struct object *object = objects_lock(set, address);
  checker_publish(checker, &object->clocks[which]);
  objects_unlock(object);
}

static void join_pair(void *untyped) {
  struct vector_clock **pair = untyped;
  vector_clock_join(pair[0], pair[1]);
}

// Saving the vector registers would take longer than this.
static void join_short(struct vector_clock *clock, struct vector_clock *other) {
  if (other->count > clock->count || other->count > SHORT_CLOCK) {
    vectors_keep_during(join_pair, (void *)(struct vector_clock *[]){clock, other});
    return;
  }
  for (uint32_t slot = 0; slot < other->count; slot++)
    if (clock->epochs[slot] < other->epochs[slot])
      clock->epochs[slot] = other->epochs[slot];
}

void objects_read_range(uintptr_t address, size_t size, struct vector_clock *clock) {
  size_t bucket = bucket_of(NULL, address);
  lock_acquire(lock_of(bucket));
  for (struct object *object = buckets[bucket]; object; object = object->next_in_bucket)
    if (!object->set && object->address - address < size)
      join_short(clock, &object->clocks[RELEASED]);
  lock_release(lock_of(bucket));
}

static void unlink_and_free(struct object **link) {
  struct object *object = *link;
  *link = object->next_in_bucket;
  for (int which = 0; which < OBJECT_CLOCKS; which++)
    vector_clock_free(&object->clocks[which]);
  store_free(object, sizeof *object);
}

void objects_drop_granule(uintptr_t address) {
  size_t bucket = bucket_of(NULL, address);
  lock_acquire(lock_of(bucket));
  for (struct object **link = &buckets[bucket]; *link;)
    if (!(*link)->set && (*link)->address - address < GRANULE_SIZE)
      unlink_and_free(link);
    else
      link = &(*link)->next_in_bucket;
  lock_release(lock_of(bucket));
}

void objects_drop_set(struct object_set *set) {
  for (struct object *object = atomic_exchange(&set->first, NULL), *next = NULL; object; object = next) {
    next = object->next_in_set;
    size_t bucket = bucket_of(set, object->address);
    struct object **link = find_link(set, object->address);
    if (*link)
      unlink_and_free(link);
    lock_release(lock_of(bucket));
  }
}
