// A spec file as a tree of maps, lists and texts, each of which knows its place. libyaml reads it, so CRLF, a
// byte-order mark, UTF-16, comments and aliases work. nodes.h checks the tree's shape.
#ifndef PARTRACE_SPEC_FILE_DOCUMENT_H
#define PARTRACE_SPEC_FILE_DOCUMENT_H

#include <glib.h>
#include <stdbool.h>

// The user's mistake, for which a command exits with status 64. A message begins "FILE:LINE:COLUMN: ".
#define SPEC_ERROR (spec_error_quark())
GQuark spec_error_quark(void);

// An alias counts as all the nodes, and the depth, that it stands for.
enum { SPEC_MAX_SIZE = 1 << 20, SPEC_MAX_DEPTH = 32, SPEC_MAX_NODES = 1 << 18 };

// Nothing is what stands after a key without a value; it passes for an empty map or list.
enum spec_shape { SPEC_NOTHING, SPEC_TEXT, SPEC_LIST, SPEC_MAP };

struct spec_node {
  enum spec_shape shape;
  const char *path;
  guint line; // from 1, as is the column
  guint column;
  const char *text; // UTF-8; empty unless it is a text
  bool is_verbatim; // each character of the text stands on its line, from `text_column` on
  guint text_column;
  GPtrArray *items; // of struct spec_node: a list's items, or a map's values; empty otherwise
  GPtrArray *keys;  // a map's, one for each value; they are texts, and differ
  guint node_count; // of its tree
  guint depth;
};

struct spec_document {
  char *path;
  GBytes *source;
  const struct spec_node *root; // never null
  GPtrArray *nodes;             // private
};

// These give null on failure. `path` is only shown.
struct spec_document *spec_load(const char *path, GError **error);
struct spec_document *spec_parse(const char *path, const char *source, size_t size, GError **error);
void spec_free(struct spec_document *document);

// These set a SPEC_ERROR at the node, or at a byte of its text, and return false.
bool spec_fail(const struct spec_node *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool spec_fail_inside(const struct spec_node *node, size_t offset, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
// Appends to the message of an error that has just been set.
void spec_add_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
