// Users, groups, hosts and services. Replay asks no database and no name server.
#include "runtime/hooks/libc/answer.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"

#include <errno.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>

// Each turns a shallow copy of the C library's entry, or in replay a zeroed one, into the answer.
static void answer_passwd(struct answer *answer, struct passwd *user) {
  ANSWER_VALUE(answer, user->pw_uid);
  ANSWER_VALUE(answer, user->pw_gid);
  char **strings[] = {&user->pw_name, &user->pw_passwd, &user->pw_gecos, &user->pw_dir, &user->pw_shell};
  for (size_t i = 0; i < sizeof strings / sizeof *strings; i++)
    *strings[i] = answer_string(answer, *strings[i]);
}

static void answer_group(struct answer *answer, struct group *group) {
  ANSWER_VALUE(answer, group->gr_gid);
  group->gr_name = answer_string(answer, group->gr_name);
  group->gr_passwd = answer_string(answer, group->gr_passwd);
  group->gr_mem = answer_list(answer, group->gr_mem, 0);
}

static void answer_hostent(struct answer *answer, struct hostent *host) {
  ANSWER_VALUE(answer, host->h_addrtype);
  ANSWER_VALUE(answer, host->h_length);
  host->h_name = answer_string(answer, host->h_name);
  host->h_aliases = answer_list(answer, host->h_aliases, 0);
  host->h_addr_list = answer_list(answer, host->h_addr_list, host->h_length);
}

static void answer_servent(struct answer *answer, struct servent *service) {
  ANSWER_VALUE(answer, service->s_port);
  service->s_name = answer_string(answer, service->s_name);
  service->s_proto = answer_string(answer, service->s_proto);
  service->s_aliases = answer_list(answer, service->s_aliases, 0);
}

static void answer_protoent(struct answer *answer, struct protoent *protocol) {
  ANSWER_VALUE(answer, protocol->p_proto);
  protocol->p_name = answer_string(answer, protocol->p_name);
  protocol->p_aliases = answer_list(answer, protocol->p_aliases, 0);
}

struct outcome {
  int is_found;
  int status; // of a reentrant form
  int error;
  int host_error;
};

static struct outcome log_outcome(struct hook *hook, const void *found, int status, int host_error) {
  struct outcome outcome = {found != NULL, status, errno, host_error};
  hook_data(hook, &outcome, sizeof outcome);
  errno = outcome.error;
  return outcome;
}

// Returns whether the entry is there and whole.
static bool finish(struct answer *answer, struct outcome outcome) {
  hook_end(answer->hook, NULL, outcome.is_found ? 0 : -1);
  hook_leave(answer->hook);
  return outcome.is_found && !answer->has_overflowed;
}

enum { STATIC_ANSWER_SIZE = 256 * 1024 };

#define STATIC_LOOKUP(type, name, parameters, arguments)                                                     \
  DEFINE_WRAPPER(struct type *, name, parameters) {                                                          \
    static struct type entry;                                                                                \
    static alignas(void *) char room[STATIC_ANSWER_SIZE];                                                    \
    struct hook hook;                                                                                        \
    if (!hook_enter(&hook, CALL_##name, NULL, 0))                                                            \
      return NEXT(name) arguments;                                                                           \
    hook_begin(&hook, NULL);                                                                                 \
    struct type *found = hook_replaying() ? NULL : NEXT(name) arguments;                                     \
    struct outcome outcome = log_outcome(&hook, found, 0, h_errno);                                          \
    struct answer answer = {&hook, room, sizeof room, false};                                                \
    struct type copy = found ? *found : (struct type){0};                                                    \
    if (outcome.is_found)                                                                                    \
      answer_##type(&answer, &copy);                                                                         \
    if (answer.has_overflowed)                                                                               \
      hook_unsupported("a lookup with an answer of over 256 KiB");                                           \
    h_errno = outcome.host_error;                                                                            \
    if (!finish(&answer, outcome))                                                                           \
      return found;                                                                                          \
    entry = copy;                                                                                            \
    return &entry;                                                                                           \
  }

// `last_parameter` and `last_argument` are empty, or for the resolver's error, which goes to `cause_kept`.
#define REENTRANT_LOOKUP(type, name, parameters, arguments, last_parameter, last_argument, cause_kept)       \
  DEFINE_WRAPPER(int, name##_r,                                                                              \
                 (UNPACK parameters, struct type * entry, char *room, size_t size,                           \
                  struct type **result UNPACK last_parameter)) {                                             \
    struct hook hook;                                                                                        \
    if (!hook_enter(&hook, CALL_##name, NULL, size))                                                         \
      return NEXT(name##_r)(UNPACK arguments, entry, room, size, result UNPACK last_argument);               \
    hook_begin(&hook, NULL);                                                                                 \
    struct type copy = {0};                                                                                  \
    struct type *found = NULL;                                                                               \
    char *scratch = hook_replaying() ? NULL : snapshot_allocate(size);                                       \
    int status = scratch                                                                                     \
                     ? NEXT(name##_r)(UNPACK arguments, &copy, scratch, size, &found UNPACK last_argument)   \
                     : ENOMEM;                                                                               \
    struct outcome outcome = log_outcome(&hook, found, status, cause_kept);                                  \
    struct answer answer = {&hook, room, size, false};                                                       \
    if (outcome.is_found)                                                                                    \
      answer_##type(&answer, &copy);                                                                         \
    snapshot_release(scratch);                                                                               \
    cause_kept = outcome.host_error;                                                                         \
    *entry = copy;                                                                                           \
    *result = finish(&answer, outcome) ? entry : NULL;                                                       \
    return answer.has_overflowed ? ERANGE : outcome.status;                                                  \
  }

#define LOOKUP(type, name, parameters, arguments)                                                            \
  STATIC_LOOKUP(type, name, parameters, arguments)                                                           \
  REENTRANT_LOOKUP(type, name, parameters, arguments, (), (), h_errno)

#define HOST_LOOKUP(name, parameters, arguments)                                                             \
  STATIC_LOOKUP(hostent, name, parameters, arguments)                                                        \
  REENTRANT_LOOKUP(hostent, name, parameters, arguments, (, int *cause), (, cause), *cause)

// clang-format off
LOOKUP(passwd, getpwuid, (uid_t id), (id))
LOOKUP(passwd, getpwnam, (const char *name), (name))
STATIC_LOOKUP(passwd, getpwent, (void), ())
LOOKUP(group, getgrgid, (gid_t id), (id))
LOOKUP(group, getgrnam, (const char *name), (name))
STATIC_LOOKUP(group, getgrent, (void), ())
HOST_LOOKUP(gethostbyname, (const char *name), (name))
HOST_LOOKUP(gethostbyname2, (const char *name, int family), (name, family))
HOST_LOOKUP(gethostbyaddr, (const void *address, socklen_t length, int family), (address, length, family))
LOOKUP(servent, getservbyname, (const char *name, const char *protocol), (name, protocol))
LOOKUP(servent, getservbyport, (int port, const char *protocol), (port, protocol))
LOOKUP(protoent, getprotobyname, (const char *name), (name))
LOOKUP(protoent, getprotobynumber, (int number), (number))

INPUT(int, getgrouplist, (const char *user, gid_t group, gid_t *groups, int *count), (user, group, groups, count), group,
      INPUT_UPDATES(count, sizeof *count), INPUT_UPDATES(groups, *count * sizeof *groups))
INPUT_TEXT(getlogin, (void), ())
INPUT_AS(getlogin, int, getlogin_r, (char *name, size_t size), (name, size), size, INPUT_STRING(name, size))
FORTIFIED(int, getlogin_r, (char *name, size_t size, size_t capacity), (name, size), size)
// clang-format on
