#include "viewer-export/viewer/server/tools.h"

#include "viewer-export/findings/stored.h"
#include "viewer-export/viewer/server/request.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_OUTPUT = 64 << 20, MAX_MESSAGES = 4096, NICENESS = 5, SIGNAL_STATUS = 128 };

struct tool_run {
  bool has_started;
  GPid pid; // 0 once it has ended
  int status;
  int output;
  int messages;
};

static size_t count_tools(const struct viewer *viewer) {
  size_t count = 0;
  while (viewer->options.tools[count].name)
    count++;
  return count;
}

void tools_start(struct viewer *viewer) { viewer->runs = g_new0(struct tool_run, count_tools(viewer)); }

static void reap(struct tool_run *run, int options) {
  int status = 0;
  if (!run->pid || TEMP_FAILURE_RETRY(waitpid(run->pid, &status, options)) == 0)
    return;
  run->pid = 0;
  run->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

static void forget(struct tool_run *run) {
  if (run->pid)
    kill(run->pid, SIGTERM);
  reap(run, 0);
  if (run->has_started) {
    close(run->output);
    close(run->messages);
  }
  *run = (struct tool_run){0};
}

void tools_stop(struct viewer *viewer) {
  for (size_t i = 0; i < count_tools(viewer); i++)
    forget(&viewer->runs[i]);
  g_free(viewer->runs);
}

static size_t choose_tool(struct request *request) {
  size_t count = count_tools(request->viewer);
  g_autofree const char **names = g_new(const char *, count + 1);
  for (size_t i = 0; i < count; i++)
    names[i] = request->viewer->options.tools[i].name;
  return request_choice(request, "name", names, count);
}

static void prepare_child(gpointer unused) {
  (void)unused;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
}

// One that takes a value must be given each one, so it is not joined while it runs.
void answer_start_tool(struct request *request) {
  size_t number = choose_tool(request);
  const struct viewer_tool *tool = &request->viewer->options.tools[number];
  g_autofree char *option = tool->value_option
                                ? g_strdup_printf("%s=%s", tool->value_option, request_text(request, "value"))
                                : NULL;
  if (request->refusal)
    return;
  struct tool_run *run = &request->viewer->runs[number];
  reap(run, WNOHANG);
  if (run->pid && option)
    request_refuse(request, MHD_HTTP_CONFLICT, "the last '%s' has not ended yet", tool->name);
  if (run->pid)
    return;

  forget(run);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)tool->command);
  g_strv_builder_add_many(builder, option, NULL);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  *run = (struct tool_run){true, .output = memfd_create("output", MFD_CLOEXEC),
                           .messages = memfd_create("messages", MFD_CLOEXEC)};
  g_autoptr(GError) error = NULL;
  if (run->output < 0 || run->messages < 0 ||
      !g_spawn_async_with_fds(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, NULL, &run->pid,
                              -1, run->output, run->messages, &error)) {
    request_refuse(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot run '%s': %s", tool->name,
                   error ? error->message : g_strerror(errno));
    forget(run);
  }
}

static char *read_start(int descriptor, size_t limit) {
  off_t end = lseek(descriptor, 0, SEEK_END);
  size_t size = MIN((size_t)MAX(end, 0), limit);
  char *text = g_malloc(size + 1);
  ssize_t got = pread(descriptor, text, size, 0);
  text[MAX(got, 0)] = 0;
  return text;
}

void answer_tool(struct request *request) {
  size_t number = choose_tool(request);
  if (request->refusal)
    return;
  struct tool_run *run = &request->viewer->runs[number];
  reap(run, WNOHANG);
  reply_text(request->reply, "phase", !run->has_started ? "idle" : run->pid ? "running" : "ended");
  if (!run->has_started || run->pid)
    return;
  bool is_too_long = lseek(run->output, 0, SEEK_END) > MAX_OUTPUT;
  reply_integer(request->reply, "status", run->status);
  reply_take_text(request->reply, "output", read_start(run->output, is_too_long ? 0 : MAX_OUTPUT));
  reply_take_text(request->reply, "messages",
                  is_too_long ? g_strdup("its output is too long for the page; run it in a terminal")
                              : read_start(run->messages, MAX_MESSAGES));
}

// A check from before the job's end may have missed the most.
void answer_findings(struct request *request) {
  struct findings *findings = findings_load(request->index->trace);
  if (findings && findings->is_of_running_job)
    g_clear_pointer(&findings, findings_free);
  if (!findings)
    return;
  json_object *json = findings_to_json(findings);
  reply_json(request->reply, "check", json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN));
  json_object_put(json);
  findings_free(findings);
}
