#include "viewer-export/refine/control.h"

#include "viewer-export/trace/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static char *control_path(const struct trace *trace) {
  return g_build_filename(trace->folder, TRACE_CONTROL_FILE, NULL);
}

static size_t count_lines(const char *text) {
  size_t count = 0;
  for (; text && (text = strchr(text, '\n')); text++)
    count++;
  return count;
}

// Under the file's lock, which orders requests from several hosts. A failed write leaves no piece of a line.
static int append(int file, const GString *lines) {
  g_autofree char *earlier = g_malloc0(CONTROL_MAX_SIZE + 1);
  ssize_t size = read(file, earlier, CONTROL_MAX_SIZE);
  if (size < 0)
    return errno;
  if ((size_t)size + lines->len > CONTROL_MAX_SIZE ||
      count_lines(earlier) + count_lines(lines->str) > CONTROL_MAX_REQUESTS)
    return E2BIG;
  errno = ENOSPC;
  if (pwrite(file, lines->str, lines->len, size) == (ssize_t)lines->len)
    return 0;
  int cause = errno;
  return ftruncate(file, size) == 0 ? cause : errno;
}

bool control_request(const struct trace *trace, const struct selection *ranks,
                     const struct control_rule *rules, size_t count, GError **error) {
  g_autofree char *rank_list = ranks ? selection_format(ranks) : g_strdup("");
  g_autoptr(GString) lines = g_string_new(NULL);
  for (const struct control_rule *rule = rules; rule != rules + count; rule++)
    g_string_append_printf(lines, "%s\t%s\t%s\n", control_action_name(rule->action), rank_list, rule->globs);
  g_autofree char *path = control_path(trace);
  int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  int cause = errno;
  if (file >= 0) {
    (void)flock(file, LOCK_EX); // some file systems have no locks
    cause = append(file, lines);
    if (close(file) != 0 && !cause)
      cause = errno;
  }
  if (cause == E2BIG)
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC,
                "a job takes at most %d requests, of %d KiB together", CONTROL_MAX_REQUESTS,
                CONTROL_MAX_SIZE >> 10);
  else if (cause)
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot write %s: %s", path,
                g_strerror(cause));
  return !cause;
}

// The number of the last line that concerns each rank.
static GHashTable *find_last_requests(const struct trace *trace) {
  GHashTable *last = g_hash_table_new(NULL, NULL);
  g_autofree char *path = control_path(trace);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL))
    return last;
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (guint line = 0; lines[line] && lines[line + 1]; line++) {
    g_auto(GStrv) fields = g_strsplit(lines[line], "\t", 3);
    struct selection *ranks = g_strv_length(fields) == 3 && *fields[1] ? selection_parse(fields[1]) : NULL;
    for (guint i = 0; i < trace->processes->len; i++)
      if (selection_contains(ranks, ((const struct trace_process *)trace->processes->pdata[i])->rank))
        g_hash_table_insert(last, trace->processes->pdata[i], GUINT_TO_POINTER(line + 1));
    if (ranks)
      selection_free(ranks);
  }
  return last;
}

static void clear_rule(void *rule) { g_free(((struct control_rule *)rule)->globs); }

static void add_rule(GArray *rules, enum control_action action, char *globs) {
  g_array_append_val(rules, ((struct control_rule){action, globs}));
}

// `option` holds the globs of the functions option, once they have come.
static void apply(GArray *rules, const struct event_selection *event, char **option) {
  g_autofree char *name = g_strndup(event->action.data, event->action.size);
  g_autofree char *globs = g_strndup(event->globs.data, event->globs.size);
  enum control_action action = 0;
  while (action < CONTROL_ACTION_COUNT && g_strcmp0(name, control_action_name(action)) != 0)
    action++;
  if (!event->request && !*option)
    *option = g_strdup(globs);
  if (action == CONTROL_reset || action == CONTROL_only)
    g_array_set_size(rules, 0);
  if (action == CONTROL_reset && *option)
    add_rule(rules, CONTROL_only, g_strdup(*option));
  else if (action != CONTROL_reset && action != CONTROL_ACTION_COUNT && globs)
    add_rule(rules, action, g_steal_pointer(&globs));
}

static struct control_choice read_choice(const struct trace_process *process, uint64_t last_request,
                                         GError **error) {
  struct control_choice choice = {.rules = g_array_new(false, false, sizeof(struct control_rule))};
  g_array_set_clear_func(choice.rules, clear_rule);
  g_autofree char *option = NULL;
  uint64_t confirmed = 0;
  struct trace_cursor *cursor = trace_cursor_open(process, NULL);
  for (const struct trace_event *event = NULL; (event = trace_cursor_next(cursor, error));) {
    if (event->kind != EVENT_selection)
      continue;
    apply(choice.rules, &event->as.selection, &option);
    confirmed = event->as.selection.request;
  }
  trace_cursor_close(cursor);
  choice.is_pending = process->completeness == TRACE_RUNNING && confirmed < last_request;
  return choice;
}

static bool are_equal(const struct control_choice *one, const struct control_choice *other) {
  bool is_equal = one->is_pending == other->is_pending && one->rules->len == other->rules->len;
  for (guint i = 0; is_equal && i < one->rules->len; i++) {
    const struct control_rule *left = &g_array_index(one->rules, struct control_rule, i);
    const struct control_rule *right = &g_array_index(other->rules, struct control_rule, i);
    is_equal = left->action == right->action && g_str_equal(left->globs, right->globs);
  }
  return is_equal;
}

static void clear_choice(void *item) {
  struct control_choice *choice = item;
  selection_free(choice->ranks);
  g_array_unref(choice->rules);
}

// Takes the choice over.
static void add_to_group(GArray *groups, struct control_choice choice, uint32_t rank) {
  guint index = 0;
  while (index < groups->len && !are_equal(&g_array_index(groups, struct control_choice, index), &choice))
    index++;
  if (index == groups->len) {
    choice.ranks = selection_new();
    g_array_append_val(groups, choice);
  } else {
    g_array_unref(choice.rules);
  }
  selection_add(g_array_index(groups, struct control_choice, index).ranks, rank, rank);
}

GArray *control_read(const struct trace *trace, GError **error) {
  g_autoptr(GHashTable) last_requests = find_last_requests(trace);
  g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct control_choice));
  g_array_set_clear_func(groups, clear_choice);
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    GError *failure = NULL;
    add_to_group(
        groups, read_choice(process, GPOINTER_TO_UINT(g_hash_table_lookup(last_requests, process)), &failure),
        process->rank);
    if (failure) {
      g_propagate_error(error, failure);
      return NULL;
    }
  }
  return g_steal_pointer(&groups);
}
