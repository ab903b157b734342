#include "viewer-export/findings/findings.h"

static void clear_skipped(void *skipped) { g_free(((struct skipped_check *)skipped)->reason); }

struct findings *findings_new(void) {
  struct findings findings = {g_ptr_array_new_with_free_func((GDestroyNotify)finding_free),
                              g_array_new(false, false, sizeof(struct skipped_check)),
                              .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  g_array_set_clear_func(findings.skipped, clear_skipped);
  return g_memdup2(&findings, sizeof findings);
}

void findings_free(struct findings *findings) {
  g_ptr_array_unref(findings->list);
  g_array_unref(findings->skipped);
  g_hash_table_unref(findings->by_key);
  g_free(findings);
}

static char *full_key(enum finding_kind kind, const char *key) { return g_strdup_printf("%d %s", kind, key); }

void findings_add_keyed(struct findings *findings, struct finding *finding, const char *key) {
  g_autofree char *full = full_key(finding->kind, key);
  struct finding *earlier = g_hash_table_lookup(findings->by_key, full);
  if (earlier) {
    earlier->count += finding->count;
    finding_free(finding);
  } else {
    g_hash_table_insert(findings->by_key, g_steal_pointer(&full), finding);
    g_ptr_array_add(findings->list, finding);
  }
}

bool findings_repeat(struct findings *findings, enum finding_kind kind, const char *key) {
  g_autofree char *full = full_key(kind, key);
  struct finding *earlier = g_hash_table_lookup(findings->by_key, full);
  if (earlier)
    earlier->count++;
  return earlier;
}

static int compare_texts(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

void findings_add(struct findings *findings, struct finding *finding) {
  g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < finding->locations->len; i++) {
    const struct finding_location *location = finding->locations->pdata[i];
    const struct symbols_frame *source = finding_source(location);
    if (source && !location->is_context)
      g_ptr_array_add(lines, g_strdup_printf("%s:%u", source->file, source->line));
  }
  g_ptr_array_sort(lines, compare_texts);
  g_autoptr(GString) key = g_string_new(finding_severity_name(finding->severity));
  for (guint i = 0; i < lines->len; i++)
    if (!i || !g_str_equal(lines->pdata[i], lines->pdata[i - 1]))
      g_string_append_printf(key, "\n%s", (const char *)lines->pdata[i]);
  findings_add_keyed(findings, finding, lines->len ? key->str : finding->message);
}

static bool has_skipped(const struct findings *findings, enum finding_kind kind, const char *reason) {
  for (guint i = 0; i < findings->skipped->len; i++) {
    const struct skipped_check *skipped = &g_array_index(findings->skipped, struct skipped_check, i);
    if (skipped->kind == kind && g_str_equal(skipped->reason, reason))
      return true;
  }
  return false;
}

void findings_skip(struct findings *findings, uint32_t kinds, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *reason = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
    if (kinds >> kind & 1 && !has_skipped(findings, kind, reason))
      g_array_append_vals(findings->skipped, &(struct skipped_check){kind, g_strdup(reason)}, 1);
}

static uint64_t time_of(const struct finding *finding) {
  const GPtrArray *locations = finding->locations;
  return locations->len ? ((const struct finding_location *)locations->pdata[0])->event.time : 0;
}

static int compare_findings(const void *untyped_left, const void *untyped_right) {
  const struct finding *left = *(struct finding *const *)untyped_left;
  const struct finding *right = *(struct finding *const *)untyped_right;
  if (left->severity != right->severity)
    return left->severity == SEVERITY_ERROR ? -1 : 1;
  return (time_of(left) > time_of(right)) - (time_of(left) < time_of(right));
}

void findings_sort(struct findings *findings) { g_ptr_array_sort(findings->list, compare_findings); }
