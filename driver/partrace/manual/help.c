// The manual on a terminal.
#include "driver/partrace/manual/manual.h"

void help_print_overview(FILE *out) {
  fputs("Usage: partrace COMMAND [OPTIONS] [TRACE]\n\n"
        "Works with the traces of programs that were built with pclang -fparallel-trace.\n"
        "TRACE defaults to " COMMAND_DEFAULT_TRACE ".\n\nCommands:\n",
        out);
  for (const struct command *const *command = commands; *command; command++)
    fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
  fputs("\nStart with 'partrace advise', or ask: partrace explain why is my program slow\n"
        "'partrace help COMMAND' lists a command's options; 'partrace --version' prints the version.\n",
        out);
}

static void print_example(const struct topic *topic, const char *rank) {
  g_autofree char *example = manual_example(topic, rank);
  g_auto(GStrv) lines = g_strsplit(example, "\n", -1);
  puts("\nExample:");
  for (char **line = lines; *line; line++)
    printf("  %s\n", *line);
}

static void print_children(const struct topic *topic) {
  for (guint i = 0; i < topic->children->len; i++) {
    const struct topic *child = topic->children->pdata[i];
    g_autofree char *heading = manual_heading(child);
    int indent = g_str_has_prefix(heading, "--") ? (int)strlen("-h, ") : 0;
    printf("  %*s%-*s %s\n", indent, "", 26 - indent, heading, child->summary);
  }
}

void help_print_command(const struct command *command) {
  const struct topic *topic = manual_command_topic(command);
  printf("Usage: partrace %s [OPTIONS] %s\n\n%s.\n\nOptions:\n", topic->name, topic->usage, topic->summary);
  print_children(topic);
  printf("  %-26s Print this help\n", "-h, --help");
  if (*topic->text)
    printf("\n%s\n", topic->text);
  print_example(topic, "0");
}

void help_print_topic(const struct topic *topic, const char *rank) {
  if (topic->kind == TOPIC_command) {
    help_print_command(command_find(topic->name));
    return;
  }
  g_autofree char *heading = manual_heading(topic);
  printf("%s: %s%s%s\n\n%c%s.\n", topic_kinds[topic->kind].name, topic->parent ? topic->parent->name : "",
         topic_kinds[topic->kind].separator, heading, g_ascii_toupper(*topic->summary), topic->summary + 1);
  if (*topic->text)
    printf("\n%s\n", topic->text);
  if (topic->children->len)
    putchar('\n');
  print_children(topic);
  print_example(topic, rank);
}
