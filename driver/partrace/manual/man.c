// The manual as man pages.
#include "driver/partrace/manual/manual.h"

#include <errno.h>

// The text on lines of its own, with nothing that roff would take for a request.
static void add_text(GString *page, const char *text) {
  g_autoptr(GString) safe = g_string_new(text);
  g_string_replace(safe, "\\", "\\e", 0);
  g_string_replace(safe, "-", "\\-", 0);
  g_string_replace(safe, "'", "\\(aq", 0);
  g_string_replace(safe, "`", "\\(ga", 0);
  g_string_replace(safe, "\n", "\n\\&", 0);
  g_string_append_printf(page, "\\&%s\n", safe->str);
}

static void add_verbatim(GString *page, const char *text) {
  g_string_append(page, ".PP\n.EX\n");
  add_text(page, text);
  g_string_append(page, ".EE\n");
}

static void add_example(GString *page, const struct topic *topic) {
  g_autofree char *example = manual_example(topic, "0");
  add_verbatim(page, example);
}

static GString *begin_page(const char *name, const char *summary, const char *synopsis) {
  GString *page = g_string_new(NULL);
  g_autofree char *title = g_ascii_strup(name, -1);
  g_string_append_printf(page,
                         ".TH %s 1 \"\" \"pclang " PCLANG_VERSION "\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n",
                         title, name, summary);
  add_text(page, synopsis);
  return page;
}

static void add_entries(GString *page, const char *title, const GPtrArray *topics, enum topic_kind kind) {
  g_string_append_printf(page, ".SH %s\n", title);
  for (guint i = 0; i < topics->len; i++) {
    const struct topic *topic = topics->pdata[i];
    if (topic->kind != kind)
      continue;
    g_autofree char *heading = manual_heading(topic);
    g_string_append(page, ".TP\n.B\n");
    add_text(page, heading);
    add_text(page, topic->summary);
    g_string_append(page, ".RS\n");
    if (kind == TOPIC_guide)
      add_verbatim(page, topic->text);
    if (kind != TOPIC_command)
      add_example(page, topic);
    g_string_append(page, ".RE\n");
  }
}

static void finish_page(GString *page, const char *folder, const char *name, const char *other) {
  g_string_append_printf(page, ".SH SEE ALSO\n.BR %s (1)\n", other);
  g_autofree char *path = g_strdup_printf("%s/%s.1", folder, name);
  GError *error = NULL;
  g_file_set_contents_full(path, page->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, &error);
  command_check(error);
  g_string_free(page, true);
}

static void write_command(const char *folder, const struct topic *topic) {
  g_autofree char *name = g_strconcat("partrace-", topic->name, NULL);
  g_autofree char *synopsis = g_strdup_printf("partrace %s [OPTIONS] %s", topic->name, topic->usage);
  GString *page = begin_page(name, topic->summary, synopsis);
  if (*topic->text) {
    g_string_append(page, ".SH DESCRIPTION\n");
    add_verbatim(page, topic->text);
  }
  if (topic->children->len)
    add_entries(page, "OPTIONS", topic->children, TOPIC_option);
  g_string_append(page, ".SH EXAMPLE\n");
  add_example(page, topic);
  finish_page(page, folder, name, "partrace");
}

void man_write_pages(const char *folder) {
  if (g_mkdir_with_parents(folder, 0777) != 0)
    command_fail(STATUS_IO_ERROR, "cannot make %s: %s", folder, g_strerror(errno));
  const GPtrArray *topics = manual_topics()->list;
  for (const struct command *const *command = commands; *command; command++)
    write_command(folder, manual_command_topic(*command));
  GString *page = begin_page("partrace", "Replay, check and analyse recorded runs of parallel programs",
                             "partrace COMMAND [OPTIONS] [TRACE]");
  add_entries(page, "COMMANDS", topics, TOPIC_command);
  add_entries(page, "GUIDES", topics, TOPIC_guide);
  finish_page(page, folder, "partrace", "pclang");
  page = begin_page("pclang", "Compile C and C++ programs that record their runs",
                    "pclang -fparallel-trace [CLANG_OPTION...] FILE...");
  add_entries(page, "OPTIONS", topics, TOPIC_flag);
  add_entries(page, "PARTRACE_OPTIONS", topics, TOPIC_key);
  finish_page(page, folder, "pclang", "partrace");
}
