#include "driver/partrace/replay/relay.h"

#include "driver/partrace/command.h"
#include "driver/partrace/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDERS_FILE "rank-%u.orders"
#define NEWS_FILE "rank-%u.news"

enum { EXCHANGE_TIME = 20 * 1000, SIGNAL_STATUS = 128 };

// Each file is one of these, cut short after the steering's last lane in use. Files are overwritten in
// place, since clients cache names; a read that mixes two versions is put right by the next.
struct orders {
  uint32_t rank_count;
  uint32_t has_diverged;
  uint32_t may_end;
  uint32_t is_over;
  uint32_t is_steered;
  char suspicion[sizeof((struct session_control *)NULL)->suspicion];
  struct session_orders steering;
};

struct news {
  struct session_rank status;
  uint32_t progress; // counts
  uint32_t has_diverged;
  uint32_t has_ended;
  struct session_report steering;
};

struct remote_rank {
  bool is_remote;
  bool has_ended;
  uint32_t progress;
};

struct relays {
  const struct session *session;
  gint64 last_exchange;
  struct remote_rank ranks[];
};

char *relay_identify_host(void) {
  g_autofree char *boot = session_read("/proc/sys/kernel/random", "boot_id", NULL);
  g_autofree char *process_ids = g_file_read_link("/proc/self/ns/pid", NULL);
  return g_strjoin(" ", g_get_host_name(), boot, process_ids, NULL);
}

// Returns the number of bytes moved.
static size_t move(const char *folder, char *name, int flags, void *data, size_t size) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_free(name);
  int descriptor = open(path, flags | O_CLOEXEC, 0600);
  if (descriptor < 0)
    return 0;
  ssize_t moved = flags == O_RDONLY ? read(descriptor, data, size) : write(descriptor, data, size);
  close(descriptor);
  return (size_t)MAX(moved, 0);
}

static void send_orders(const struct session *session, uint32_t rank) {
  static struct orders orders;
  const struct session_control *control = session->control;
  orders.rank_count = control->rank_count;
  orders.has_diverged = control->has_diverged;
  orders.may_end = control->may_end;
  orders.is_over = control->is_over;
  orders.is_steered = session->steering != NULL;
  memcpy(orders.suspicion, control->suspicion, sizeof orders.suspicion);
  if (session->steering)
    memcpy(&orders.steering, &session->steering[rank]->orders, sizeof orders.steering);
  move(session->folder, g_strdup_printf(ORDERS_FILE, rank), O_WRONLY | O_CREAT, &orders,
       session->steering ? sizeof orders : offsetof(struct orders, steering));
}

struct relays *relays_open(const struct session *session) {
  struct relays *relays = g_malloc0(sizeof *relays + session->trace->rank_count * sizeof *relays->ranks);
  relays->session = session;
  for (uint32_t rank = 0; !session->is_alone && rank < session->trace->rank_count; rank++) {
    send_orders(session, rank);
    move(session->folder, g_strdup_printf(NEWS_FILE, rank), O_WRONLY | O_CREAT, "", 0);
  }
  return relays;
}

static void receive_news(const struct session *session, uint32_t rank, struct remote_rank *remote) {
  static struct news news;
  size_t size = move(session->folder, g_strdup_printf(NEWS_FILE, rank), O_RDONLY, &news, sizeof news);
  if (size < offsetof(struct news, steering))
    return;
  news.status.has_progressed = news.progress != remote->progress;
  memcpy(&session->control->ranks[rank], &news.status, sizeof news.status);
  if (news.has_diverged)
    session->control->has_diverged = true;
  if (session->steering)
    memcpy(&session->steering[rank]->report, &news.steering, size - offsetof(struct news, steering));
  *remote = (struct remote_rank){.is_remote = true, .has_ended = news.has_ended, .progress = news.progress};
}

void relays_exchange(struct relays *relays, bool at_once) {
  const struct session *session = relays->session;
  if (session->is_alone || (!at_once && g_get_monotonic_time() - relays->last_exchange < EXCHANGE_TIME))
    return;
  for (uint32_t rank = 0; rank < session->trace->rank_count; rank++) {
    struct remote_rank *remote = &relays->ranks[rank];
    if (remote->is_remote || session->control->ranks[rank].state == RANK_NOT_STARTED)
      receive_news(session, rank, remote);
    if (remote->is_remote)
      send_orders(session, rank);
  }
  relays->last_exchange = g_get_monotonic_time();
}

bool relays_is_remote(const struct relays *relays, uint32_t rank) { return relays->ranks[rank].is_remote; }
bool relays_has_ended(const struct relays *relays, uint32_t rank) { return relays->ranks[rank].has_ended; }

// The relay's end of the exchange.
struct relay {
  const char *session_folder;
  uint32_t rank;
  struct orders orders;
  struct news news;
  struct session_control *control;
  struct session_steering *steering; // or null
};

// False once the session has gone.
static bool receive_orders(struct relay *relay) {
  return move(relay->session_folder, g_strdup_printf(ORDERS_FILE, relay->rank), O_RDONLY, &relay->orders,
              sizeof relay->orders) >= offsetof(struct orders, steering);
}

static void pass_orders(const struct relay *relay) {
  relay->control->may_end = relay->orders.may_end;
  if (relay->orders.has_diverged)
    relay->control->has_diverged = true;
  if (relay->steering)
    memcpy(&relay->steering->orders, &relay->orders.steering, sizeof relay->orders.steering);
}

static void send_news(struct relay *relay) {
  struct news *news = &relay->news;
  struct session_rank *status = &relay->control->ranks[relay->rank];
  news->progress += atomic_exchange(&status->has_progressed, false);
  news->has_diverged = relay->control->has_diverged;
  memcpy(&news->status, status, sizeof *status);
  size_t report_size = 0;
  if (relay->steering) {
    const struct session_report *report = &relay->steering->report;
    report_size = (size_t)((const char *)&report->lanes[report->lane_count] - (const char *)report);
    memcpy(&news->steering, report, report_size);
  }
  move(relay->session_folder, g_strdup_printf(NEWS_FILE, relay->rank), O_WRONLY, news,
       offsetof(struct news, steering) + report_size);
}

static const char *make_local_session(struct relay *relay) {
  const char *folder = scratch_create(g_get_tmp_dir());
  g_autofree char *steering_name = g_strdup_printf(SESSION_STEERING_FILE, relay->rank);
  g_autoptr(GDir) shared = g_dir_open(relay->session_folder, 0, NULL);
  for (const char *name = NULL; shared && (name = g_dir_read_name(shared));) {
    g_autofree char *target = g_build_filename(relay->session_folder, name, NULL);
    if (!g_str_equal(name, SESSION_CONTROL_FILE) && !g_str_equal(name, steering_name))
      session_link(folder, name, target);
  }
  relay->control = session_map(folder, SESSION_CONTROL_FILE, session_control_size(relay->orders.rank_count));
  relay->control->rank_count = relay->orders.rank_count;
  relay->control->ranks[relay->rank].is_remote = true;
  memcpy(relay->control->suspicion, relay->orders.suspicion, sizeof relay->orders.suspicion);
  if (relay->orders.is_steered)
    relay->steering = session_map(folder, steering_name, sizeof *relay->steering);
  pass_orders(relay);
  return folder;
}

const char *relay_start(const char *session_folder, uint32_t rank) {
  static struct relay relay;
  relay.session_folder = session_folder;
  relay.rank = rank;
  if (!receive_orders(&relay))
    command_fail(STATUS_IO_ERROR, "cannot read the orders in %s: %s", session_folder, g_strerror(errno));
  const char *folder = make_local_session(&relay);
  pid_t child = fork();
  if (child < 0)
    command_fail(STATUS_IO_ERROR, "cannot start rank %u: %s", rank, g_strerror(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return folder;
  }
  // The launcher signals the whole group, and the rank's end must still be reported.
  (void)signal(SIGTERM, SIG_IGN);
  int status = 0;
  for (; waitpid(child, &status, WNOHANG) == 0; g_usleep(EXCHANGE_TIME)) {
    if (!receive_orders(&relay) || relay.orders.is_over)
      kill(child, SIGKILL);
    pass_orders(&relay);
    send_news(&relay);
  }
  relay.news.has_ended = true;
  send_news(&relay);
  exit(WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status));
}
