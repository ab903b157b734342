#include "runtime/hooks/mpi/audit/registry.h"

#include "runtime/order/thread.h"

#define DESCRIPTION(noun, null) {noun, null, #null}

const struct object_description object_descriptions[OBJECT_KIND_COUNT] = {
    [OBJECT_COMM] = DESCRIPTION("communicator", MPI_COMM_NULL),
    [OBJECT_TYPE] = DESCRIPTION("datatype", MPI_DATATYPE_NULL),
    [OBJECT_GROUP] = DESCRIPTION("group", MPI_GROUP_NULL),
    [OBJECT_OP] = DESCRIPTION("operation", MPI_OP_NULL),
    [OBJECT_WINDOW] = DESCRIPTION("window", MPI_WIN_NULL),
    [OBJECT_INFO] = DESCRIPTION("info object", MPI_INFO_NULL),
    [OBJECT_FILE] = DESCRIPTION("file", MPI_FILE_NULL),
    [OBJECT_REQUEST] = DESCRIPTION("request", MPI_REQUEST_NULL),
};

static struct handles objects;
static struct lock registry_guard;

void registry_lock(void) {
  if (!thread_is_alone)
    lock_acquire(&registry_guard);
}

void registry_unlock(void) {
  if (!thread_is_alone)
    lock_release(&registry_guard);
}

struct object *registry_find(const void *handle) {
  registry_lock();
  struct object *object = handles_find(&objects, handle);
  registry_unlock();
  return object && object->kind != OBJECT_UNKNOWN ? object : NULL;
}

struct object *registry_add(const void *handle, enum object_kind kind, struct origin origin) {
  registry_lock();
  struct object *object = handles_find(&objects, handle);
  if (!object) {
    object = library_allocate(sizeof *object);
    handles_add(&objects, &object->entry, handle);
  }
  *object = (struct object){object->entry, kind, .references = 1, .origin = origin};
  registry_unlock();
  return object;
}

struct object *registry_add_predefined(const void *handle, enum object_kind kind, const char *name) {
  struct object *object = registry_add(handle, kind, (struct origin){0});
  object->name = name;
  return object;
}

void registry_forget(const void *handle) {
  struct object *object = registry_find(handle);
  if (object && !object->name)
    object->kind = OBJECT_UNKNOWN;
}

void registry_visit(void (*visit)(void *context, const struct object *object), void *context) {
  for (size_t i = 0; i < objects.bucket_count; i++) {
    for (const struct handle_entry *entry = objects.buckets[i]; entry; entry = entry->next) {
      const struct object *object = (const struct object *)entry;
      if (object->kind != OBJECT_UNKNOWN && object->references && !object->name)
        visit(context, object);
    }
  }
}
