#include "driver/partrace/replay/gdb.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/launch.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define OUTPUT_VARIABLE "PARTRACE_GDBSERVER_OUTPUT"
#define SCRIPT_FILE "gdbinit"

enum { STATUS_NOT_INSTALLED = 69, SIGNAL_STATUS = 128 };

// Any bytes, as an expression of Python.
static void append_argument(GString *script, const char *name, const char *text) {
  g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
  g_string_append_printf(script, "%s = os.fsdecode(base64.b64decode('%s'))\n", name, encoded);
}

// `port` is 0 unless gdbserver runs the program.
static char *write_script(const struct debugger *debugger, const char *executable, const char *socket_path,
                          const char *wrapper, int port) {
  g_autofree char *self = launch_own_path();
  g_autofree char *library = g_canonicalize_filename("../../" PCLANG_LIBRARY_DIR, self);
  g_autoptr(GString) script = g_string_new("python\nimport base64, os, sys\n");
  append_argument(script, "library", library);
  append_argument(script, "executable", executable);
  append_argument(script, "socket_path", socket_path);
  append_argument(script, "wrapper", wrapper);
  g_string_append_printf(script,
                         "sys.path.insert(0, library)\n"
                         "sys.dont_write_bytecode = True\n"
                         "import partrace_gdb\n"
                         "partrace_gdb.load(executable, socket_path, wrapper, port=%d)\n",
                         port);
  if (debugger->visit)
    g_string_append_printf(script, "partrace_gdb.attach(%d, %d)\nend\n", debugger->visit->process,
                           debugger->visit->thread);
  else
    g_string_append_printf(script, "partrace_gdb.begin('%s', has_goal=%s)\nend\n", port ? "continue" : "run",
                           debugger->stop_at.thread ? "True" : "False");
  session_write(debugger->base.folder, SCRIPT_FILE, script->str, script->len);
  return g_build_filename(debugger->base.folder, SCRIPT_FILE, NULL);
}

static void end_with_parent(gpointer unused) {
  (void)unused;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

// The debugger's stdin and stdout are `connection`, unless that is negative.
static GPid spawn(GStrvBuilder *builder, int connection) {
  g_auto(GStrv) command = g_strv_builder_end(builder);
  // It starts the program through this shell, which must understand our quotes.
  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "SHELL", "/bin/sh", true);
  g_autofree char *output = connection < 0 ? NULL : g_strdup_printf("%d", dup(STDOUT_FILENO));
  if (output)
    environment = g_environ_setenv(environment, OUTPUT_VARIABLE, output, true);
  GPid pid = 0;
  GError *error = NULL;
  g_spawn_async_with_fds(NULL, command, environment,
                         // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                             (output ? 0 : G_SPAWN_CHILD_INHERITS_STDIN),
                         end_with_parent, NULL, &pid, connection, connection, -1, &error);
  command_check(error);
  return pid;
}

void gdb_restore_output(void) {
  const char *text = g_getenv(OUTPUT_VARIABLE);
  int output = text ? (int)g_ascii_strtoll(text, NULL, 10) : -1;
  if (output >= 0 && dup2(output, STDOUT_FILENO) >= 0)
    close(output);
}

// gdbserver itself would listen on every interface, whatever host it is given.
static int listen_on_loopback(int *port) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1) ||
      getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
    command_fail(STATUS_USAGE, "--gdbserver: cannot listen on port %d: %s", *port, g_strerror(errno));
  *port = ntohs(address.sin_port);
  return listener;
}

// An interruption exits in the ordinary way, which removes the session.
static int await_client(int listener) {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGHUP);
  sigprocmask(SIG_BLOCK, &endings, NULL);
  struct pollfd sources[] = {{signalfd(-1, &endings, SFD_CLOEXEC), POLLIN, 0}, {listener, POLLIN, 0}};
  int connection = -1;
  while (connection < 0) {
    struct signalfd_siginfo ending;
    poll(sources, G_N_ELEMENTS(sources), -1);
    if (sources[0].revents && read(sources[0].fd, &ending, sizeof ending) > 0)
      exit(SIGNAL_STATUS + (int)ending.ssi_signo);
    connection = sources[1].revents ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
  }
  close(sources[0].fd);
  close(listener);
  setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return connection;
}

GPid gdb_start(const struct debugger *debugger, const char *executable, const char *socket_path) {
  const char *name = debugger->port < 0 ? "gdb" : "gdbserver";
  g_autofree char *program = g_find_program_in_path(name);
  if (!program)
    command_fail(STATUS_NOT_INSTALLED, "%s is not installed, or not on PATH", name);
  g_autofree char *self = launch_own_path();
  g_autofree char *quoted_self = g_shell_quote(self);
  g_autofree char *quoted_socket = g_shell_quote(socket_path);
  g_autofree char *wrapper =
      g_strjoin(" ", quoted_self, "replay --" DEBUGGER_START_OPTION, quoted_socket, NULL);
  g_autoptr(GStrvBuilder) command = g_strv_builder_new();
  if (debugger->port < 0) {
    g_autofree char *script = write_script(debugger, executable, socket_path, wrapper, 0);
    g_strv_builder_add_many(command, program, "-q", "-se", executable, "-x", script, NULL);
    g_strv_builder_addv(command, (const char **)debugger->arguments);
    return spawn(command, -1);
  }

  int port = debugger->port;
  int listener = listen_on_loopback(&port);
  g_autofree char *script = write_script(debugger, executable, socket_path, wrapper, port);
  g_autofree char *quoted_script = g_shell_quote(script);
  g_autofree char *quoted_executable = g_shell_quote(executable);
  (void)fprintf(stderr,
                "partrace: serving rank %u on 127.0.0.1:%d; connect with one of\n"
                "  gdb -x %s\n"
                "  gdb -ex 'target extended-remote 127.0.0.1:%d' %s\n",
                debugger->process->rank, port, quoted_script, port, quoted_executable);
  int connection = await_client(listener);
  // The wrapper ignores the name of the program, which would have to be quoted for the shell.
  g_strv_builder_add_many(command, program, "--once", "--wrapper", wrapper, "--", "stdio", "replay", NULL);
  GPid pid = spawn(command, connection);
  close(connection);
  return pid;
}
