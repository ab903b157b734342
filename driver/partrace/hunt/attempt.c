#include "driver/partrace/hunt/attempt.h"

#include "driver/partrace/command.h"
#include "driver/partrace/scratch.h"
#include "runtime/process/options.h"
#include "viewer-export/trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  SHOWN_BYTES = 8192,
  INPUT_WAIT_MILLISECONDS = 200,
  INPUT_PATIENCE_MILLISECONDS = 2000,
  MOST_INPUT_MEBIBYTES = 64,
  GRACE_STEPS = 300,
  GRACE_STEP_MICROSECONDS = 10000
};

static bool has_input(int milliseconds) {
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) == 1;
}

// The pipe may never end.
static bool copy_input(int file) {
  bool has_warned = false;
  for (ssize_t size = 0, count = 0; size <= MOST_INPUT_MEBIBYTES << 20; size += count) {
    if (!has_warned && (has_warned = !has_input(INPUT_PATIENCE_MILLISECONDS)))
      command_warn("waiting for the end of the standard input, which every run is to read");
    if ((count = splice(STDIN_FILENO, NULL, file, NULL, INT32_MAX, 0)) <= 0)
      return count == 0;
  }
  command_fail(STATUS_USAGE, "the piped input has more than %d MiB; give it as a file, with <",
               MOST_INPUT_MEBIBYTES);
}

// A terminal, or a pipe that stays silent, is no input that could be given twice.
static const char *save_input(const char *folder) {
  struct stat status;
  if (fstat(STDIN_FILENO, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)) ||
      !has_input(INPUT_WAIT_MILLISECONDS))
    return "/dev/null";
  if (S_ISREG(status.st_mode))
    return "/dev/stdin";
  char *path = g_build_filename(folder, "input", NULL);
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || !copy_input(file) || close(file) != 0)
    command_fail(STATUS_IO_ERROR, "cannot keep the standard input in %s: %s", path, g_strerror(errno));
  return path;
}

struct attempt_recipe attempt_recipe_for(char **command, const char *folder, bool runs_several) {
  return (struct attempt_recipe){command, folder, runs_several ? scratch_create(g_get_tmp_dir()) : NULL,
                                 save_input(folder)};
}

// Later keys win.
static char *options_for(const struct attempt *attempt) {
  g_autoptr(GString) root = g_string_new(attempt->root);
  g_string_replace(root, "%", "%%", 0);
  g_string_replace(root, "'", "'\"'\"'", 0);
  const char *given = g_getenv(OPTIONS_VARIABLE);
  return g_strdup_printf("%s record=1 keep=always dir= root='%s' chaos=%" PRIu64, given ? given : "",
                         root->str, attempt->seed);
}

static void leave_the_hunt(gpointer unused) {
  (void)unused;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static int open_or_fail(const char *path, int flags) {
  int descriptor = open(path, flags | O_CLOEXEC, 0600);
  if (descriptor < 0)
    command_fail(STATUS_IO_ERROR, "cannot open %s: %s", path, g_strerror(errno));
  return descriptor;
}

struct attempt *attempt_start(const struct attempt_recipe *recipe, uint64_t seed) {
  struct attempt *attempt = g_new0(struct attempt, 1);
  attempt->seed = seed;
  attempt->root = g_strdup_printf("%s/%" PRIu64, recipe->folder, seed);
  attempt->output = g_strconcat(attempt->root, ".output", NULL);
  attempt->start_time = g_get_monotonic_time();
  g_autofree char *settings = options_for(attempt);
  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), OPTIONS_VARIABLE, settings, true);
  // Two mpiruns that make and remove one session folder at the same time sometimes fail.
  if (recipe->mpi_folder) {
    g_autofree char *own = g_strdup_printf("%s/%" PRIu64, recipe->mpi_folder, seed);
    environment = g_environ_setenv(environment, "OMPI_MCA_orte_tmpdir_base", own, true);
  }
  int input = open_or_fail(recipe->input, O_RDONLY);
  int output = open_or_fail(attempt->output, O_WRONLY | O_CREAT | O_APPEND);
  GError *error = NULL;
  if (!g_spawn_async_with_fds(NULL, recipe->command, environment,
                              G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, leave_the_hunt, NULL,
                              &attempt->leader, input, output, output, &error))
    command_fail(STATUS_USAGE, "%s", error->message);
  close(input);
  close(output);
  return attempt;
}

// mpirun gives each rank a process group, so only the session holds them all. Returns whether any was alive.
static bool signal_session(pid_t session, int number) {
  bool is_alive = false;
  g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
  for (const char *name; processes && (name = g_dir_read_name(processes));) {
    pid_t pid = (pid_t)g_ascii_strtoull(name, NULL, 10);
    if (!pid || getsid(pid) != session)
      continue;
    g_autofree char *program = g_build_filename("/proc", name, "exe", NULL);
    g_autofree char *target = g_file_read_link(program, NULL); // a zombie has none
    is_alive |= kill(pid, number) == 0 && target;
  }
  return is_alive;
}

// A handler of SIGTERM would move the program away from where it hangs. All stop before any dies, so that
// none reacts to another's end.
static void kill_recorded_processes(const struct attempt *attempt) {
  g_auto(GStrv) names = folder_list_traces(attempt->root);
  signal_session(attempt->leader, SIGSTOP);
  for (char **name = names; name && *name; name++) {
    g_autofree char *path = g_build_filename(attempt->root, *name, NULL);
    struct trace *trace = folder_is_running(path) ? trace_open(path, NULL) : NULL;
    for (guint i = 0; trace && i < trace->processes->len; i++) {
      const struct trace_process *process = trace->processes->pdata[i];
      if (process->is_running && process->pid && getsid((pid_t)process->pid) == attempt->leader)
        kill((pid_t)process->pid, SIGKILL);
    }
    g_clear_pointer(&trace, trace_close);
  }
}

// A launcher gets time to clean up. The leader is reaped last, so the session's id cannot be reused before.
static void end_processes(struct attempt *attempt) {
  bool is_alive = signal_session(attempt->leader, SIGTERM);
  for (int step = 0; is_alive && step < 2 * GRACE_STEPS; step++) {
    is_alive = signal_session(attempt->leader, step < GRACE_STEPS ? SIGCONT : SIGKILL);
    g_usleep(GRACE_STEP_MICROSECONDS);
  }
  waitpid(attempt->leader, NULL, 0);
  attempt->is_over = true;
}

// A run that prints for ever must not fill the disk, and only the end is ever shown.
static void drop_early_output(const struct attempt *attempt) {
  int output = open(attempt->output, O_WRONLY | O_CLOEXEC);
  if (output < 0)
    return;
  off_t surplus = lseek(output, 0, SEEK_END) - SHOWN_BYTES;
  if (surplus > 0)
    fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, surplus);
  close(output);
}

bool attempt_is_over(struct attempt *attempt, GTimeSpan timeout) {
  drop_early_output(attempt);
  siginfo_t ending = {0};
  waitid(P_PID, (id_t)attempt->leader, &ending, WEXITED | WNOHANG | WNOWAIT);
  attempt->duration = g_get_monotonic_time() - attempt->start_time;
  if (!ending.si_pid && attempt->duration < timeout)
    return false;
  attempt->hangs = !ending.si_pid;
  attempt->status = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : 128);
  if (attempt->hangs)
    kill_recorded_processes(attempt);
  end_processes(attempt);
  return true;
}

bool attempt_has_traces(const struct attempt *attempt) {
  g_auto(GStrv) names = folder_list_traces(attempt->root);
  return names && *names;
}

void attempt_show_output(const struct attempt *attempt) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(attempt->output, false, NULL);
  size_t size = file ? g_mapped_file_get_length(file) : 0;
  if (!size)
    return;
  const char *end = g_mapped_file_get_contents(file) + size;
  const char *start = end - MIN(size, SHOWN_BYTES);
  if (size > SHOWN_BYTES) {
    const char *newline = memchr(start, '\n', SHOWN_BYTES - 1);
    start = newline ? newline + 1 : start;
    fputs("[...]\n", stderr);
  }
  fwrite(start, 1, (size_t)(end - start), stderr);
  if (end[-1] != '\n')
    fputc('\n', stderr);
}

void attempt_free(struct attempt *attempt) {
  if (!attempt->is_over)
    end_processes(attempt);
  scratch_remove_tree(attempt->root);
  unlink(attempt->output);
  g_free(attempt->root);
  g_free(attempt->output);
  g_free(attempt);
}
