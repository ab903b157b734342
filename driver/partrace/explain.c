// partrace explain: says what a name means, or answers a question.
#include "driver/partrace/json.h"
#include "driver/partrace/manual/manual.h"
#include "viewer-export/spec/file/nearest.h"

enum { MOST_ANSWERS = 5, MOST_IN_FULL = 3, MAX_QUESTION = 1000 };

static gboolean as_json;
static gboolean wants_list;
static gboolean wants_reference;
static char *man_folder;

static const GOptionEntry options[] = {
    {"list", 0, 0, G_OPTION_ARG_NONE, &wants_list, "List every topic", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON array, the best answer first", NULL},
    {"reference", 0, 0, G_OPTION_ARG_NONE, &wants_reference, "Print the reference, as Markdown", NULL},
    {"man", 0, 0, G_OPTION_ARG_FILENAME, &man_folder, "Write the man pages into this folder", "DIR"},
    G_OPTION_ENTRY_NULL,
};

static void print_json(const GPtrArray *topics, const char *rank) {
  json_object *array = json_object_new_array();
  for (guint i = 0; i < topics->len; i++) {
    const struct topic *topic = topics->pdata[i];
    g_autofree char *example = manual_example(topic, rank);
    json_object *entry = json_object_new_object();
    json_set_text(entry, "kind", topic_kinds[topic->kind].name);
    json_set_text(entry, "name", topic->full_name);
    json_set_text(entry, "summary", topic->summary);
    json_set_text(entry, "text", topic->text);
    json_set_text(entry, "example", example);
    json_object_array_add(array, entry);
  }
  json_print(array);
}

static void print_text(const GPtrArray *topics, guint in_full, const char *rank) {
  for (guint i = 0; i < topics->len; i++) {
    const struct topic *topic = topics->pdata[i];
    if (i && i <= in_full)
      puts(i == in_full ? "\nSee also 'partrace explain' with:" : "");
    g_autofree char *name = g_strconcat(topic_kinds[topic->kind].name, " ", topic->full_name, NULL);
    if (i < in_full)
      help_print_topic(topic, rank);
    else
      printf("  %-32s %s\n", name, topic->summary);
  }
}

static GPtrArray *list_topics(void) {
  const GPtrArray *all = manual_topics()->list;
  GPtrArray *listed = g_ptr_array_new();
  for (enum topic_kind kind = 0; kind < (wants_list ? TOPIC_KIND_COUNT : TOPIC_guide + 1); kind++)
    for (guint i = 0; i < all->len; i++)
      if (((const struct topic *)all->pdata[i])->kind == kind)
        g_ptr_array_add(listed, all->pdata[i]);
  return listed;
}

G_NORETURN static void refuse(const char *question) {
  const GPtrArray *all = manual_topics()->list;
  g_autoptr(GHashTable) unique = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < all->len; i++)
    g_hash_table_add(unique, (char *)((const struct topic *)all->pdata[i])->name);
  command_fail(STATUS_USAGE, "nothing explains '%s'; did you mean %s? See 'partrace help explain'", question,
               nearest_words(question, (const char *const *)g_hash_table_get_keys_as_array(unique, NULL), 3));
}

// The examples of a question about one rank are for that rank.
static char *find_rank(const char *question) {
  g_autoptr(GRegex) pattern = g_regex_new("(?i)\\brank +([0-9]+)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(pattern, question, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("0");
}

static int run(char **operands) {
  if (man_folder)
    man_write_pages(man_folder);
  if (wants_reference)
    reference_print();
  if (man_folder || wants_reference)
    return 0;
  g_autofree char *question = g_strjoinv(" ", operands);
  if (strlen(question) > MAX_QUESTION)
    command_fail(STATUS_USAGE, "a question has at most %d bytes", MAX_QUESTION);
  bool is_listing = wants_list || !*question;
  g_autoptr(GPtrArray) named = is_listing ? list_topics() : topics_find(manual_topics(), question);
  g_autoptr(GPtrArray) found =
      named->len ? g_ptr_array_ref(named) : topics_search(manual_topics(), question, MOST_ANSWERS);
  if (!found->len)
    refuse(question);
  g_autofree char *rank = find_rank(question);
  if (as_json)
    print_json(found, rank);
  else
    print_text(found, is_listing ? 0 : named->len && named->len <= MOST_IN_FULL ? MOST_IN_FULL : 1, rank);
  return 0;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "[TOPIC | QUESTION...]",
    .summary = "Say what a command, option, event, column, finding or metric means, or answer a question",
    .details = "With no topic, it lists the guides.",
    .options = options,
    .max_operands = -1,
    .has_dashed_operands = true,
    .run = run,
};
