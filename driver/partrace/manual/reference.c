// The manual as docs/reference.md. Events are in the page on the trace format.
#include "driver/partrace/manual/manual.h"

static void print_cell(const char *text, const char *quote) {
  g_autoptr(GString) cell = g_string_new(text);
  g_string_replace(cell, "|", "\\|", 0);
  g_string_replace(cell, "\n", "`<br>`", 0);
  printf(" %s%s%s |", quote, cell->str, quote);
}

static void print_row(const struct topic *topic, bool is_first) {
  bool has_example = !topic->parent || topic->kind == TOPIC_option;
  if (is_first)
    printf("\n| Name | Meaning |%s\n|---|---|%s\n", has_example ? " Example |" : "",
           has_example ? "---|" : "");
  g_autofree char *heading = manual_heading(topic);
  g_autofree char *example = manual_example(topic, "0");
  putchar('|');
  print_cell(heading, "`");
  print_cell(topic->summary, "");
  if (has_example)
    print_cell(example, "`");
  putchar('\n');
}

static void print_family(const struct topic *topic) {
  g_autofree char *example = manual_example(topic, "0");
  printf("\n### %s\n\n%s.\n\n```\n%s\n```\n", topic->name, topic->summary, example);
  for (guint i = 0; i < topic->children->len; i++)
    print_row(topic->children->pdata[i], i == 0);
}

static void print_kind(enum topic_kind kind, bool has_families) {
  const GPtrArray *topics = manual_topics()->list;
  printf("\n## %s\n", topic_kinds[kind].title);
  for (guint i = 0, rows = 0; i < topics->len; i++) {
    const struct topic *topic = topics->pdata[i];
    if (topic->kind == kind && has_families)
      print_family(topic);
    else if (topic->kind == kind)
      print_row(topic, rows++ == 0);
  }
}

void reference_print(void) {
  puts("# Reference\n\n`partrace explain --reference` writes this page, and `partrace explain NAME` prints "
       "one entry.\n"
       "Events are in [Trace format](trace-format.md).");
  for (enum topic_kind kind = TOPIC_command; kind < TOPIC_event; kind++)
    if (!*topic_kinds[kind].separator)
      print_kind(kind, *topic_kinds[kind + 1].separator);
}
