// partrace completion: what a shell's completion script offers for the last of the words.
#include "driver/partrace/manual/manual.h"

// The topics that an option's value is among.
static const struct {
  const char *placeholder;
  enum topic_kind kind;
} value_kinds[] = {
    {"FORMAT", TOPIC_format}, {"KINDS", TOPIC_finding}, {"SECTIONS", TOPIC_section}, {"EVENTS", TOPIC_event}};

// A value may be the last of a list.
static void offer(const char *typed, const char *word, const char *description) {
  const char *comma = strrchr(typed, ',');
  const char *last = comma ? comma + 1 : typed;
  if (g_str_has_prefix(word, last) && !strchr(word, ' '))
    printf("%.*s%s:%s\n", (int)(last - typed), typed, word, description);
}

static void offer_topics(const char *typed, const GPtrArray *topics, enum topic_kind kind) {
  for (guint i = 0; i < topics->len; i++) {
    const struct topic *topic = topics->pdata[i];
    if (topic->kind == kind)
      offer(typed, topic->full_name + (kind == TOPIC_option ? strlen(topic->parent->name) + 1 : 0),
            topic->summary);
  }
}

static void offer_values(const char *typed, const struct topic *option) {
  for (size_t i = 0; i < G_N_ELEMENTS(value_kinds); i++)
    if (g_str_equal(option->usage, value_kinds[i].placeholder))
      offer_topics(typed, manual_topics()->list, value_kinds[i].kind);
  g_auto(GStrv) choices = g_strsplit(option->usage, "|", -1);
  for (char **choice = choices; choices[1] && *choice; choice++)
    offer(typed, *choice, option->summary);
}

static void offer_for_command(const struct command *command, const char *previous, const char *typed) {
  const GPtrArray *options = manual_command_topic(command)->children;
  for (guint i = 0; i < options->len; i++) {
    const struct topic *option = options->pdata[i];
    if (*option->usage && g_str_equal(option->name, previous)) {
      offer_values(typed, option);
      return;
    }
  }
  if (*typed == '-')
    offer_topics(typed, options, TOPIC_option);
  for (enum topic_kind kind = 0; command == &explain_command && *typed != '-' && kind < TOPIC_KIND_COUNT;
       kind++)
    if (kind != TOPIC_option)
      offer_topics(typed, manual_topics()->list, kind);
}

static int run(char **words) {
  guint count = g_strv_length(words);
  const struct command *command = count > 1 ? command_find(words[0]) : NULL;
  if (command)
    offer_for_command(command, words[count - 2], words[count - 1]);
  else if (count < 2 || g_str_equal(words[0], "help"))
    offer_topics(count ? words[count - 1] : "", manual_topics()->list, TOPIC_command);
  return 0;
}

const struct command completion_command = {
    .name = "completion",
    .operands = "-- WORD...",
    .summary = "List what may complete the last word of a command, for bash and zsh",
    .details = "A line is WORD:DESCRIPTION. The scripts that call this are installed in "
               "share/bash-completion and share/zsh.",
    .max_operands = -1,
    .run = run,
};
