// Checks the shape of a spec file's nodes, and takes values from them. A null node stands for an absent key.
// What returns false, -1 or null has set a SPEC_ERROR, unless it says otherwise. Lists of words end with a
// null.
#ifndef PARTRACE_SPEC_FILE_NODES_H
#define PARTRACE_SPEC_FILE_NODES_H

#include "viewer-export/spec/file/document.h"

#define SPEC_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// The root is a map of known sections.
bool spec_check_sections(const struct spec_document *document, GError **error);

// `what` names the node in messages, like "an activity". Null `keys` allow any.
bool spec_expect_map(const struct spec_node *node, const char *what, const char *const *keys, GError **error);
// The map may have at most one of the keys.
bool spec_expect_one(const struct spec_node *map, const char *const *keys, GError **error);
bool spec_expect_text(const struct spec_node *node, const char *what, GError **error);
// The index of the node's text among the words. `what` is their kind, like "topology".
int spec_choose(const struct spec_node *node, const char *what, const char *const *words, GError **error);
// These leave `*value` alone for a null node.
bool spec_read_boolean(const struct spec_node *node, bool *value, GError **error);
bool spec_read_integer(const struct spec_node *node, gint64 least, gint64 most, gint64 *value,
                       GError **error);
// One text or a list of them, as nodes. The caller frees the array.
GPtrArray *spec_read_texts(const struct spec_node *node, const char *what, GError **error);

// These cannot fail. The value of a key; null if it is absent.
const struct spec_node *spec_get(const struct spec_node *map, const char *key);
guint spec_count(const struct spec_node *node);
// The value of the first of these keys that is present.
const struct spec_node *spec_get_any(const struct spec_node *map, const char *const *keys);
// A map's keys, as a list of words. The caller frees the list, but not the words.
const char **spec_list_keys(const struct spec_node *map);

// "unknown WHAT 'WORD'; did you mean ...?", at a byte of the node's text.
bool spec_fail_unknown(const struct spec_node *node, size_t offset, const char *what, const char *word,
                       const char *const *words, GError **error);

#endif
