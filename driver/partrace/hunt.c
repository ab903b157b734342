// partrace hunt: records a command under chaos, again and again, until it fails or hangs.
#include "driver/partrace/command.h"
#include "driver/partrace/hunt/attempt.h"
#include "driver/partrace/hunt/trophy.h"
#include "driver/partrace/json.h"
#include "driver/partrace/scratch.h"
#include "driver/partrace/text.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { DEFAULT_RUNS = 1000, MAX_JOBS = 256, SLOWNESS_THAT_HANGS = 10 };

#define FIRST_TIMEOUT (60 * G_TIME_SPAN_SECOND)
#define SHORTEST_TIMEOUT (10 * G_TIME_SPAN_SECOND)
#define LOG_INTERVAL (10 * G_TIME_SPAN_SECOND)

static char *runs_text;
static char *timeout_text;
static char *jobs_text;
static char *seed_text;
static gboolean wants_json;

static const GOptionEntry options[] = {
    {"runs", 0, 0, G_OPTION_ARG_FILENAME, &runs_text, "Give up after this many runs; default 1000", "N"},
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout_text, "A run that takes longer hangs; see below",
     "TIME"},
    {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &jobs_text, "Make this many runs at a time; default 1", "N"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &seed_text, "The first run's seed; the next ones count on", "N"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &wants_json, "Print the result as JSON", NULL},
    G_OPTION_ENTRY_NULL,
};

// Times are microseconds.
struct hunt {
  struct attempt_recipe recipe;
  uint64_t runs;
  uint64_t jobs;
  uint64_t first_seed;
  GTimeSpan timeout; // 0 derives it from `longest_pass`
  GTimeSpan longest_pass;
  GTimeSpan last_log_time;
  uint64_t started;
  uint64_t passed;
  GPtrArray *running; // of struct attempt *
};

static uint64_t parse_number(const char *option, const char *text, uint64_t absent, uint64_t min,
                             uint64_t max) {
  guint64 number = absent;
  if (text && !g_ascii_string_to_unsigned(text, 10, min, max, &number, NULL))
    command_fail(STATUS_USAGE, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, min,
                 max, text);
  return number;
}

static GTimeSpan parse_timeout(void) {
  if (!timeout_text)
    return 0;
  bool is_in_seconds = *timeout_text && !timeout_text[strspn(timeout_text, "0123456789.")];
  g_autofree char *text = g_strconcat(timeout_text, is_in_seconds ? "s" : "", NULL);
  GTimeSpan timeout = (GTimeSpan)(command_parse_time("--timeout", text) / 1000);
  if (!timeout)
    command_fail(STATUS_USAGE, "--timeout %s leaves no time to run", timeout_text);
  return timeout;
}

static GTimeSpan present_timeout(const struct hunt *hunt) {
  if (hunt->timeout)
    return hunt->timeout;
  return hunt->passed ? MAX(SHORTEST_TIMEOUT, SLOWNESS_THAT_HANGS * hunt->longest_pass) : FIRST_TIMEOUT;
}

static void show_progress(struct hunt *hunt) {
  bool is_terminal = isatty(STDERR_FILENO);
  if (!is_terminal && g_get_monotonic_time() - hunt->last_log_time < LOG_INTERVAL)
    return;
  hunt->last_log_time = g_get_monotonic_time();
  fprintf(stderr, "partrace: %" PRIu64 " of %" PRIu64 " runs have passed%s", hunt->passed, hunt->runs,
          is_terminal ? "\r" : "\n");
}

static void stop_running(struct hunt *hunt) {
  g_ptr_array_set_size(hunt->running, 0);
  if (isatty(STDERR_FILENO))
    fputs("\033[K", stderr);
}

static void require_traces(struct hunt *hunt, const struct attempt *attempt) {
  if (attempt_has_traces(attempt))
    return;
  stop_running(hunt);
  attempt_show_output(attempt);
  command_fail(STATUS_USAGE, "%s recorded no trace; build the program with pclang -fparallel-trace",
               hunt->recipe.command[0]);
}

// Returns an attempt that has failed or hangs, or null.
static struct attempt *collect(struct hunt *hunt) {
  for (guint i = hunt->running->len; i-- > 0;) {
    if (!attempt_is_over(hunt->running->pdata[i], present_timeout(hunt)))
      continue;
    struct attempt *attempt = g_ptr_array_steal_index(hunt->running, i);
    require_traces(hunt, attempt);
    if (attempt->hangs || attempt->status)
      return attempt;
    hunt->passed++;
    hunt->longest_pass = MAX(hunt->longest_pass, attempt->duration);
    attempt_free(attempt);
    show_progress(hunt);
  }
  return NULL;
}

// Sleeps until a run ends, or for a moment. A signal that asks partrace to end first ends the runs.
static void await_change(struct hunt *hunt, const sigset_t *signals) {
  int number = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = 50L * 1000 * 1000});
  if (number < 0 || number == SIGCHLD)
    return;
  stop_running(hunt);
  command_fail(128 + number, "interrupted after %" PRIu64 " runs that passed", hunt->passed);
}

// As under nohup. A blocked signal arrives even so.
static bool is_ignored(int number) {
  struct sigaction action;
  return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static struct attempt *pursue(struct hunt *hunt) {
  (void)signal(SIGCHLD, SIG_DFL); // or a run would leave no status
  sigset_t signals;
  sigemptyset(&signals);
  for (const int *number = (const int[]){SIGCHLD, SIGHUP, SIGINT, SIGTERM, 0}; *number; number++)
    if (!is_ignored(*number))
      sigaddset(&signals, *number);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  struct attempt *failure = NULL;
  while (!failure && hunt->passed < hunt->runs) {
    for (; hunt->running->len < hunt->jobs && hunt->started < hunt->runs; hunt->started++)
      g_ptr_array_add(hunt->running, attempt_start(&hunt->recipe, hunt->first_seed + hunt->started));
    await_change(hunt, &signals);
    failure = collect(hunt);
  }
  stop_running(hunt);
  return failure;
}

static char *describe(const struct attempt *failure) {
  g_autofree char *duration = text_duration((uint64_t)failure->duration * 1000);
  return failure->hangs ? g_strdup_printf("hung, and was killed after %s", duration)
                        : g_strdup_printf("failed with status %d", failure->status);
}

static void print_text(const struct hunt *hunt, const struct attempt *failure, const struct trophy *trophy) {
  if (!failure) {
    printf("No failure in %" PRIu64 " runs, with seeds from %" PRIu64 ".\n", hunt->runs, hunt->first_seed);
    return;
  }
  g_autofree char *what = describe(failure);
  printf("Run %" PRIu64 " (chaos=%" PRIu64 ") %s.\n", failure->seed - hunt->first_seed + 1, failure->seed,
         what);
  if (failure->hangs && !hunt->passed)
    puts("No run has passed yet. If this one only needed more time, give a longer --timeout.");
  if (trophy->outcome)
    printf("%s.\n", trophy->outcome);
  for (guint i = 1; i < trophy->traces->len; i++)
    printf("It also recorded %s.\n", (const char *)trophy->traces->pdata[i]);
  g_autofree char *trace = text_shell_word(trophy->traces->pdata[0]);
  printf("\n  partrace replay %s\n  partrace %s %s\n  partrace check %s\n", trace,
         failure->hangs ? "stacks" : "replay --gdb", trace, trace);
}

static void print_json(const struct hunt *hunt, const struct attempt *failure, const struct trophy *trophy) {
  json_object *result = json_object_new_object();
  json_set(result, "found", json_object_new_boolean(failure != NULL));
  json_set_number(result, "passed", hunt->passed);
  if (failure) {
    json_set_number(result, "seed", failure->seed);
    json_set(result, "hung", json_object_new_boolean(failure->hangs));
    json_set(result, "status", failure->hangs ? NULL : json_object_new_int(failure->status));
    json_set(result, "traces", json_texts(trophy->traces));
  }
  json_print(result);
}

static int run(char **operands) {
  if (!*operands)
    command_fail(STATUS_USAGE, "hunt needs a command, as in: partrace hunt -- ./app");
  struct hunt hunt = {
      .runs = parse_number("--runs", runs_text, DEFAULT_RUNS, 1, UINT32_MAX),
      .jobs = parse_number("--jobs", jobs_text, 1, 1, MAX_JOBS),
      .first_seed = parse_number("--seed", seed_text, (uint64_t)g_random_int_range(1, 1000000), 0, INT64_MAX),
      .timeout = parse_timeout(),
      .last_log_time = g_get_monotonic_time(),
      .running = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free),
  };
  g_autofree char *root = trophy_root();
  if (g_mkdir_with_parents(root, 0777) != 0)
    command_fail(STATUS_IO_ERROR, "cannot make %s: %s", root, g_strerror(errno));
  hunt.recipe = attempt_recipe_for(operands, scratch_create(root), hunt.jobs > 1);

  struct attempt *failure = pursue(&hunt);
  struct trophy trophy = {0};
  if (failure) {
    attempt_show_output(failure);
    trophy = trophy_keep(failure->root, root);
  }
  (wants_json ? print_json : print_text)(&hunt, failure, &trophy);
  return failure ? STATUS_FOUND : 0;
}

const struct command hunt_command = {
    .name = "hunt",
    .operands = "-- COMMAND...",
    .summary = "Record a command under perturbed schedules until it fails or hangs",
    .details =
        "Keeps the traces of the run that failed, deletes the others, and exits with 66.\n"
        "Without --timeout, a run may take 60s until one has passed, and then ten times as long as the\n"
        "slowest that did, but at least 10s.",
    .options = options,
    .max_operands = -1,
    .run = run,
};
