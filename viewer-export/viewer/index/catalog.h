// The labels and categories of an index. A label is a kind of item with its name and place in the source, and
// keeps its items' totals. Its category gives its colour, and is what zoomed-out views sum up.
#ifndef PARTRACE_VIEWER_CATALOG_H
#define PARTRACE_VIEWER_CATALOG_H

#include "viewer-export/trace/trace.h"

enum category {
#define CATEGORY(name, title, description) CATEGORY_##name,
#include "viewer-export/viewer/index/categories.def"
#undef CATEGORY
  // Functions and regions take one of the tints, by their name.
  CATEGORY_FIRST_TINT,
  // Each state of an imported trace is a category of its own. The last one takes the surplus.
  CATEGORY_FIRST_NAMED = CATEGORY_FIRST_TINT + 8,
  CATALOG_MAX_CATEGORIES = 64
};

#define LABEL_KINDS(KIND)                                                                                    \
  KIND(call) KIND(stall) KIND(function) KIND(construct) KIND(region) KIND(hold) KIND(mark) KIND(link)

enum label_kind {
#define KIND(name) LABEL_##name,
  LABEL_KINDS(KIND)
#undef KIND
      LABEL_KIND_COUNT
};

// Equal names are the same pointer, which lasts as long as the catalog.
struct label_key {
  const char *name;
  const struct trace_site *site;
  enum label_kind kind;
};

struct label {
  struct label_key key;
  uint32_t id;
  uint32_t category;
  uint32_t variant; // a call's role, a link's kind, or the category that a region must have
  uint32_t longest_lane;
  uint64_t count;
  uint64_t time;
  uint64_t longest;
  uint64_t longest_begin;
};

enum { CATALOG_RECENT = 1024 };

struct catalog {
  GPtrArray *labels; // by id; never empty
  GHashTable *known; // a set of them
  GPtrArray *named;  // of const char *: the titles of the categories from CATEGORY_FIRST_NAMED
  struct label *recent[CATALOG_RECENT];
};

struct catalog *catalog_new(const struct trace *trace);
void catalog_free(struct catalog *catalog);

// Null if there is none yet.
struct label *catalog_find(struct catalog *catalog, struct label_key key);
struct label *catalog_add(struct catalog *catalog, struct label_key key, uint32_t category, uint32_t variant);

// Never null, even for the id of a damaged index.
static inline const struct label *catalog_label(const struct catalog *catalog, uint32_t id) {
  return catalog->labels->pdata[id < catalog->labels->len ? id : 0];
}

uint32_t catalog_category_of_role(enum call_role role);
uint32_t catalog_tint(const char *name);
uint32_t catalog_named_category(struct catalog *catalog, const char *name);

#endif
