// Sorts records by a key in a fixed amount of memory. Records with equal keys keep their order.
#ifndef PARTRACE_EXPORT_SORTER_H
#define PARTRACE_EXPORT_SORTER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { SORTER_MAX_RECORD = 4096 };

typedef unsigned __int128 sorter_key;

// The same in memory and in the file, where it has no alignment.
struct __attribute__((packed)) sorter_record {
  sorter_key key;
  uint16_t size;
  char bytes[];
};

struct sorter;

// What does not fit in memory goes to a nameless file in `folder`. The first failure sets `error`.
struct sorter *sorter_new(const char *folder, GError **error);
void sorter_free(struct sorter *sorter);
// Gives room for one record; sorter_add then takes the bytes up to `end`.
char *sorter_reserve(struct sorter *sorter);
void sorter_add(struct sorter *sorter, sorter_key key, const char *end);

// For a helper's copy: it forgets what it holds, and from now on keeps its records for sorter_pack.
void sorter_become_helper(struct sorter *sorter);
// Moves the records to `out`, sorted. The leader's sorter_unpack adds them after its own.
void sorter_pack(struct sorter *sorter, GByteArray *out);
void sorter_unpack(struct sorter *sorter, const uint8_t *data, size_t size);

// The first call ends the adding. A record lasts until the next call. Null at the end, or once `error` is
// set.
const struct sorter_record *sorter_next(struct sorter *sorter);

#endif
