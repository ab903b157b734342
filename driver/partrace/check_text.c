// `partrace check` for people, in the manner of the sanitizers.
#include "driver/partrace/check_output.h"
#include "driver/partrace/frame_output.h"
#include "driver/partrace/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_SOURCE_SIZE = 64 << 20, MAX_EXCERPT_WIDTH = 160 };

static const char rule[] = "==================\n";

static char *name_trace(const struct trace *trace) {
  g_autofree char *path = text_trace_path(trace);
  return text_shell_word(path);
}

char *check_replay_command(const struct trace *trace, const struct finding *finding) {
  for (guint i = 0; i < finding->locations->len && !trace->imported; i++) {
    const struct finding_location *location = finding->locations->pdata[i];
    const struct trace_thread *thread = location->event.thread;
    if (!location->stop && (!thread || location->event.index >= trace_count_replayable(thread)))
      continue;
    g_autofree char *path = name_trace(trace);
    g_autofree char *event = finding_event_name(location);
    return g_strdup_printf("partrace replay --gdb %s%s %s", location->stop ? "" : "--stop-at ",
                           location->stop ? location->stop : event, path);
  }
  return NULL;
}

// The lines of a source file as it is today; none if it cannot be read. `sources` keeps them.
static const GPtrArray *read_source(GHashTable *sources, const char *path) {
  GPtrArray *lines = g_hash_table_lookup(sources, path);
  if (lines)
    return lines;
  lines = g_ptr_array_new_with_free_func(g_free);
  g_hash_table_insert(sources, (gpointer)path, lines);
  g_autoptr(GMappedFile) file =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
  size_t size = file ? MIN(g_mapped_file_get_length(file), MAX_SOURCE_SIZE) : 0;
  for (size_t start = 0; start < size;) {
    const char *text = g_mapped_file_get_contents(file) + start;
    const char *end = memchr(text, '\n', size - start);
    size_t length = end ? (size_t)(end - text) : size - start;
    g_ptr_array_add(lines,
                    g_strstrip(g_strdelimit(g_strndup(text, MIN(length, MAX_EXCERPT_WIDTH)), "\t", ' ')));
    start += length + 1;
  }
  return lines;
}

static void append_location(GString *out, GHashTable *sources, const struct finding_location *location) {
  g_autofree char *event = finding_event_name(location);
  text_append_message(g_string_append(out, "\n  "), location->label);
  if (event)
    g_string_append_printf(out, " (event %s)", event);
  g_string_append(out, location->frames->len ? ":\n" : "\n");
  frame_output_text(out, "    ", location->frames);
  const struct symbols_frame *source = finding_source(location);
  const GPtrArray *lines = source ? read_source(sources, source->file) : NULL;
  if (lines && source->line <= lines->len) {
    g_string_append_printf(out, "    %5u | ", source->line);
    text_append_message(out, lines->pdata[source->line - 1]);
    g_string_append_c(out, '\n');
  }
}

static void append_summary(GString *out, const struct finding *finding) {
  g_string_append_printf(out, "SUMMARY: %s", finding_descriptions[finding->kind].name);
  const struct symbols_frame *source =
      finding->locations->len ? finding_source(finding->locations->pdata[0]) : NULL;
  if (source)
    text_append_position(g_string_append(out, " at "), source->file, source->line, source->column);
  if (source && source->function && *source->function)
    text_append(g_string_append(out, " in "), source->function, -1);
  if (finding->count > 1)
    g_string_append_printf(out, ", %" PRIu64 " times", finding->count);
  g_string_append_c(out, '\n');
}

static void print_finding(const struct trace *trace, GHashTable *sources, const struct finding *finding) {
  g_autoptr(GString) out = g_string_new(rule);
  g_string_append_printf(out, "%s: %s: ", finding->severity == SEVERITY_ERROR ? "ERROR" : "WARNING",
                         finding_descriptions[finding->kind].name);
  text_append_message(out, finding->message);
  g_string_append_c(out, '\n');
  for (guint i = 0; i < finding->locations->len; i++)
    append_location(out, sources, finding->locations->pdata[i]);
  g_string_append_c(out, '\n');
  for (guint i = 0; i < finding->notes->len; i++) {
    text_append_message(g_string_append(out, "  "), finding->notes->pdata[i]);
    g_string_append_c(out, '\n');
  }
  g_autofree char *command = check_replay_command(trace, finding);
  if (command) {
    text_append_message(g_string_append(out, "  To see it: "), command);
    g_string_append_c(out, '\n');
  }
  append_summary(out, finding);
  fputs(out->str, stdout);
}

// One line for each reason. Returns the kinds that were skipped.
static uint32_t print_skipped(const GArray *all) {
  const struct skipped_check *skipped = (void *)all->data;
  uint32_t kinds = 0;
  g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < all->len; i++) {
    kinds |= UINT32_C(1) << skipped[i].kind;
    if (!g_hash_table_add(said, skipped[i].reason))
      continue;
    g_autoptr(GString) out = g_string_new("SKIPPED:");
    for (guint j = i; j < all->len; j++)
      if (g_str_equal(skipped[j].reason, skipped[i].reason))
        g_string_append_printf(out, "%s %s", j == i ? "" : ",", finding_descriptions[skipped[j].kind].name);
    text_append_message(g_string_append(out, ": "), skipped[i].reason);
    puts(out->str);
  }
  return kinds;
}

void check_print_text(const struct trace *trace, const struct findings *findings) {
  g_autoptr(GHashTable) sources =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
  guint errors = 0;
  for (guint i = 0; i < findings->list->len; i++) {
    const struct finding *finding = findings->list->pdata[i];
    print_finding(trace, sources, finding);
    errors += finding->severity == SEVERITY_ERROR;
  }
  guint warnings = findings->list->len - errors;
  fputs(findings->list->len ? rule : "", stdout);
  uint32_t skipped = print_skipped(findings->skipped);
  if (!findings->list->len && !(findings->checked & ~skipped)) {
    puts("No check could run in full.");
    return;
  }
  printf("%u error%s and %u warning%s", errors, errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s");
  if (findings->suppressed)
    printf(", besides %" PRIu64 " suppressed", findings->suppressed);
  puts(skipped ? ", from the checks that could run." : ".");
}
