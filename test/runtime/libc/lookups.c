// The time zone, the environment and the system's databases. Recording gives what glibc gives.
// RUN: %pclang -O1 %s -o program
// RUN: %python -c 'import struct, sys; sys.stdout.buffer.write(b"TZif" + bytes(32) + struct.pack(">IIibb4s", 1, 4, 7200, 0, 0, b"ABC"))' > zone
// RUN: export TZ=$PWD/zone SECRET=hidden-$RANDOM
// RUN: PARTRACE_OPTIONS=record=0 ./program > plain
// RUN: PARTRACE_OPTIONS=env_exclude=SECRET ./program > recorded 2> warnings
// RUN: count 0 < warnings
// RUN: diff plain recorded
// RUN: FileCheck %s < recorded
// RUN: partrace dump > events
// RUN: not grep -e $SECRET -e $(printf hidden- | od -An -tx1 | tr -d ' ') events
// RUN: rm zone; partrace replay | cmp - recorded
#define _GNU_SOURCE
#include "../files/Inputs/show.h"

#include <grp.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <pwd.h>
#include <time.h>

static char text[4096];

static void use_time_zone(void) {
  time_t moment = 86400;
  struct tm *fields = localtime(&moment);
  strftime(text, sizeof text, "%F %T %Z %z", fields);
  // CHECK: 1970-01-02 02:00:00 ABC +0200 ABC -7200 Fri Jan 2 02:00:00 1970
  printf("%s %s %ld %s", text, tzname[0], timezone, ctime(&moment));
  // CHECK: = -3600
  SHOW(mktime(&(struct tm){.tm_year = 70, .tm_mday = 1, .tm_hour = 1}));
}

static void use_databases(void) {
  // CHECK: root root
  printf("%s %s\n", getpwuid(0)->pw_name, getgrgid(0)->gr_name);
  struct passwd user, *found;
  SHOW(getpwnam_r("root", &user, text, 3, &found));
  SHOW(getpwnam_r("root", &user, text, sizeof text, &found));
  printf("%s %s\n", found->pw_dir, found->pw_shell);
  const struct hostent *host = gethostbyname("127.0.0.1");
  printf("%s %x %p\n", host->h_name, checksum(host->h_addr_list[0], host->h_length), host->h_addr_list[1]);

  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_CANONNAME}, *list;
  SHOW(getaddrinfo("not a number", "80", &hints, &list));
  SHOW(getaddrinfo("127.0.0.1", "80", &hints, &list));
  // CHECK: 127.0.0.1 port 80 type 1
  for (const struct addrinfo *entry = list; entry; entry = entry->ai_next) {
    getnameinfo(entry->ai_addr, entry->ai_addrlen, NULL, 0, text, sizeof text, NI_NUMERICSERV);
    printf("%s port %s type %d\n", list->ai_canonname, text, entry->ai_socktype);
  }
  freeaddrinfo(list);
  struct ifaddrs *interfaces;
  SHOW(getifaddrs(&interfaces));
  for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next)
    printf("%s %x %x\n", entry->ifa_name, entry->ifa_flags,
           entry->ifa_addr ? checksum(entry->ifa_addr, 8) : 0);
  freeifaddrs(interfaces);
}

int main(void) {
  use_time_zone();
  use_databases();
  setenv("OWN", "set", 1);
  // CHECK: set 0
  printf("%s %d %x\n", getenv("OWN"), getenv("NOT_SET") != NULL, checksum(getenv("SECRET"), 8));
}
