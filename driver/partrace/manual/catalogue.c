#include "driver/partrace/manual/manual.h"

static void add_command(struct topics *topics, const struct command *command) {
  struct topic *topic =
      topics_add(topics, TOPIC_command, NULL, command->name, command->operands, command->summary);
  topic->text = command->details ? command->details : "";
  for (const GOptionEntry *option = command->options; option && option->long_name; option++) {
    g_autofree char *name = g_strconcat("--", option->long_name, NULL);
    if (!(option->flags & G_OPTION_FLAG_HIDDEN))
      topics_add(topics, TOPIC_option, topic, name, option->arg_description, option->description);
  }
}

static void add_report(struct topics *topics) {
#define SECTION(name, description) topics_add(topics, TOPIC_section, NULL, #name, NULL, description);
#include "driver/partrace/report/sections.def"
#undef SECTION
  struct topic *sheet = NULL;
#define COLUMN(type, key, heading, description)                                                              \
  topics_add(topics, TOPIC_metric, sheet, #key, #type, description);
#define SHEET(id, key, title, columns)                                                                       \
  sheet = topics_add(topics, TOPIC_sheet, NULL, #id, NULL, title);                                           \
  columns
#include "driver/partrace/report/sheets.def"
#undef SHEET
#undef COLUMN
}

const struct topics *manual_topics(void) {
  static struct topics *topics;
  if (topics)
    return topics;
  topics = topics_new();
  for (const struct command *const *command = commands; *command; command++)
    add_command(topics, *command);
#define FLAG(name, spelling, value, description)                                                             \
  topics_add(topics, TOPIC_flag, NULL, spelling, value, description);
#include "driver/pclang/flags.def"
#undef FLAG
  add_report(topics);
  return topics;
}

const struct topic *manual_command_topic(const struct command *command) {
  g_autofree char *name = g_strconcat("command ", command->name, NULL);
  g_autoptr(GPtrArray) found = topics_find(manual_topics(), name);
  return found->pdata[0];
}

static char find_short_name(const struct topic *topic) {
  const GOptionEntry *option = command_find(topic->parent->name)->options;
  while (!g_str_equal(option->long_name, topic->name + strlen("--")))
    option++;
  return option->short_name;
}

char *manual_heading(const struct topic *topic) {
  GString *heading = g_string_new(NULL);
  if (topic->kind == TOPIC_option && find_short_name(topic))
    g_string_append_printf(heading, "-%c, ", find_short_name(topic));
  g_string_append(heading, topic->name);
  if (*topic->usage)
    g_string_append_printf(heading,
                           topic->kind == TOPIC_key    ? "=%s"
                           : topic->kind == TOPIC_flag ? "%s"
                           : topic->kind < TOPIC_flag  ? " %s"
                                                       : " (%s)",
                           topic->usage);
  return g_string_free(heading, false);
}

char *manual_example(const struct topic *topic, const char *rank) {
  GString *example = g_string_new(topic->example);
  g_string_replace(example, "{rank}", rank, 0);
  return g_string_free(example, false);
}
