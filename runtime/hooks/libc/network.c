// Network addresses, interfaces and the system log. Replay asks no name server and sends no message.
#include "runtime/hooks/libc/answer.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/hooks/libc/variadic.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <stdlib.h>
#include <string.h>

#include <linux/if_link.h>

// Returns the number of entries, which are still to be logged.
static uint32_t log_count(struct hook *hook, int *result, uint32_t count) {
  int outcome[] = {*result, errno, (int)count};
  hook_data(hook, outcome, sizeof outcome);
  *result = outcome[0];
  errno = *result ? outcome[1] : errno;
  return outcome[2];
}

static void *allocate_or_stop(size_t size) {
  void *memory = calloc(1, size);
  if (!memory)
    abort();
  return memory;
}

// Allocated as the C library does, so that its freeaddrinfo serves.
static struct addrinfo *answer_address(struct hook *hook, const struct addrinfo *found) {
  struct addrinfo *copy = allocate_or_stop(sizeof *copy + sizeof(struct sockaddr_storage));
  char name[NI_MAXHOST];
  if (found)
    memcpy(copy, found, offsetof(struct addrinfo, ai_addrlen) + sizeof copy->ai_addrlen);
  hook_data(hook, copy, offsetof(struct addrinfo, ai_addrlen) + sizeof copy->ai_addrlen);
  copy->ai_addr =
      answer_bytes(&(struct answer){hook, (char *)(copy + 1), sizeof(struct sockaddr_storage), false},
                   found ? found->ai_addr : NULL, copy->ai_addrlen);
  if (answer_string(&(struct answer){hook, name, sizeof name, false}, found ? found->ai_canonname : NULL))
    copy->ai_canonname = strdup(name);
  return copy;
}

DEFINE_WRAPPER(int, getaddrinfo,
               (const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **list)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_getaddrinfo, NULL, 0))
    return NEXT(getaddrinfo)(host, service, hints, list);
  hook_begin(&hook, NULL);
  struct addrinfo *found = NULL;
  int result = hook_replaying() ? 0 : NEXT(getaddrinfo)(host, service, hints, &found);
  uint32_t count = 0;
  for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
    count++;
  count = log_count(&hook, &result, count);
  for (const struct addrinfo *entry = found; count--; entry = entry ? entry->ai_next : NULL) {
    *list = answer_address(&hook, entry);
    list = &(*list)->ai_next;
  }
  if (found)
    freeaddrinfo(found);
  hook_end(&hook, NULL, result);
  hook_leave(&hook);
  return result;
}

struct interface {
  struct ifaddrs entry;
  char room[IF_NAMESIZE + 3 * sizeof(struct sockaddr_in6) + sizeof(struct rtnl_link_stats) + 16];
};

static struct sockaddr *answer_socket_address(struct answer *answer, const struct sockaddr *address) {
  size_t size = !address                         ? 0
                : address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                : address->sa_family == AF_INET  ? sizeof(struct sockaddr_in)
                                                 : sizeof(struct sockaddr_ll);
  return answer_bytes(answer, address, size);
}

static void answer_interface(struct hook *hook, struct interface *interface) {
  struct answer answer = {hook, interface->room, sizeof interface->room, false};
  struct ifaddrs *entry = &interface->entry;
  ANSWER_VALUE(&answer, entry->ifa_flags);
  entry->ifa_name = answer_string(&answer, entry->ifa_name);
  entry->ifa_addr = answer_socket_address(&answer, entry->ifa_addr);
  entry->ifa_netmask = answer_socket_address(&answer, entry->ifa_netmask);
  entry->ifa_broadaddr = answer_socket_address(&answer, entry->ifa_broadaddr);
  entry->ifa_data = answer_bytes(&answer, entry->ifa_data, sizeof(struct rtnl_link_stats));
}

// One block, as freeifaddrs expects.
DEFINE_WRAPPER(int, getifaddrs, (struct ifaddrs * *list)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_getifaddrs, NULL, 0))
    return NEXT(getifaddrs)(list);
  hook_begin(&hook, NULL);
  struct ifaddrs *found = NULL;
  int result = hook_replaying() ? 0 : NEXT(getifaddrs)(&found);
  uint32_t count = 0;
  for (const struct ifaddrs *entry = found; entry; entry = entry->ifa_next)
    count++;
  count = log_count(&hook, &result, count);
  struct interface *copies = count ? allocate_or_stop(count * sizeof *copies) : NULL;
  const struct ifaddrs *entry = found;
  for (uint32_t i = 0; i < count; i++, entry = entry ? entry->ifa_next : NULL) {
    if (entry)
      copies[i].entry = *entry;
    answer_interface(&hook, &copies[i]);
    copies[i].entry.ifa_next = i + 1 < count ? &copies[i + 1].entry : NULL;
  }
  freeifaddrs(found);
  *list = (struct ifaddrs *)copies;
  hook_end(&hook, NULL, result);
  hook_leave(&hook);
  return result;
}

// clang-format off
INPUT(int, getnameinfo,
      (const void *address, socklen_t size, char *host, socklen_t host_size, char *service, socklen_t service_size,
       int flags),
      (address, size, host, host_size, service, service_size, flags), flags, INPUT_STRING(host, host_size),
      INPUT_STRING(service, service_size))
INPUT(unsigned, if_nametoindex, (const char *name), (name), 0, input.keeps_errno_at_zero = true)
// clang-format on

// Runs the call only when recording.
#define SYSTEM_LOG(name, parameters, arguments)                                                              \
  DEFINE_WRAPPER(void, name, parameters) {                                                                   \
    struct hook hook;                                                                                        \
    bool is_hooked = hook_enter(&hook, CALL_syslog, NULL, 0);                                                \
    if (!hook_replaying())                                                                                   \
      NEXT(name) arguments;                                                                                  \
    if (is_hooked)                                                                                           \
      hook_leave(&hook);                                                                                     \
  }

// clang-format off
SYSTEM_LOG(openlog, (const char *name, int options, int facility), (name, options, facility))
SYSTEM_LOG(__vsyslog_chk, (int priority, int level, const char *format, va_list arguments),
           (priority, level, format, arguments))
// clang-format on

DEFINE_WRAPPER(void, vsyslog, (int priority, const char *format, va_list arguments)) {
  wrapper___vsyslog_chk(priority, NOT_FORTIFIED, format, arguments);
}

DEFINE_WRAPPER(void, syslog, (int priority, const char *format, ...)) {
  WITH_ARGUMENTS(format, wrapper___vsyslog_chk(priority, NOT_FORTIFIED, format, arguments));
}

DEFINE_WRAPPER(void, __syslog_chk, (int priority, int level, const char *format, ...)) {
  WITH_ARGUMENTS(format, wrapper___vsyslog_chk(priority, level, format, arguments));
}
