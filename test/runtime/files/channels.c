// Standard input, pipes, sockets and waiting for them. Replay reads none of them and makes no connection.
// RUN: %pclang -O2 -D_FORTIFY_SOURCE=2 %s -o program
// RUN: %replays --records 2 --stdin "$(seq 3000)" -- ./program 2> warnings | FileCheck %s
// RUN: count 0 < warnings
// RUN: echo unread | (partrace replay replays-1/trace-1 > /dev/null; cat) | grep -x unread
#define _GNU_SOURCE
#include "../Inputs/team.h"
#include "Inputs/show.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { WORKERS = 3 };

static volatile unsigned shares[WORKERS];
static long sums[WORKERS];
static int jobs[2];

// CHECK: sum 4501500
static void share_lines(int worker) {
  char line[32];
  while (fgets(line, sizeof line, stdin)) {
    mix(&shares[worker], strtol(line, NULL, 10));
    sums[worker] += strtol(line, NULL, 10);
    sched_yield();
  }
}

// Only the pipe orders the library's accesses to a job.
static void pass_jobs(int worker) {
  char *job;
  for (int i = 0; worker == 0 && i < 300; i++) {
    REQUIRE(asprintf(&job, "%d", i) > 0 && write(jobs[1], &job, sizeof job) == sizeof job);
    sched_yield();
  }
  if (worker == 0)
    close(jobs[1]);
  while (worker != 0 && read(jobs[0], &job, sizeof job) == sizeof job)
    mix(&shares[worker], strtol(job, NULL, 10));
}

static int listener;
static struct sockaddr_in address = {.sin_family = AF_INET};

// CHECK-COUNT-2: worker {{[12]}} from port
static void talk(int worker) {
  char text[64] = "";
  if (worker != 0) {
    int client = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(client, (void *)&address, sizeof address) == 0);
    FILE *stream = fdopen(client, "r+");
    fprintf(stream, "worker %d", worker);
    fflush(stream);
    mix(&shares[worker], checksum(fgets(text, sizeof text, stream), sizeof text));
    fclose(stream);
  }
  for (int i = 1; worker == 0 && i < WORKERS; i++) {
    struct sockaddr_in peer = {0};
    int server = accept(listener, (void *)&peer, &(socklen_t){sizeof peer});
    REQUIRE(recv(server, text, 8, MSG_WAITALL) == 8);
    printf("%s from port %d on descriptor %d\n", text, peer.sin_port, server);
    REQUIRE(send(server, &peer.sin_port, 2, 0) == 2 && close(server) == 0);
  }
}

static void wait_for_events(void) {
  int counter = eventfd(0, EFD_NONBLOCK);
  int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  int poller = epoll_create1(0);
  uint64_t value = 0;
  // CHECK: sizeof value) = -1 EAGAIN
  SHOW(read(counter, &value, sizeof value));
  timerfd_settime(timer, 0, &(struct itimerspec){{0, 1000}, {0, 100000}}, NULL);
  struct epoll_event event = {EPOLLIN, {.u32 = 7}};
  epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event);
  event.data.u32 = 0;
  // CHECK: event.data.u32 = 7
  REQUIRE(epoll_wait(poller, &event, 1, -1) == 1 && read(timer, &value, sizeof value) > 0);
  SHOW(event.data.u32);
  SHOW(value);
  eventfd_write(counter, 5);
  struct pollfd watched = {counter, POLLIN, 0};
  // CHECK: watched.revents = 1
  REQUIRE(poll(&watched, 1, -1) == 1);
  SHOW(watched.revents);
  fd_set set = {0};
  FD_SET(counter, &set);
  FD_SET(listener, &set);
  // CHECK: is_ready = 1
  int is_ready = select(1 << 20, &set, NULL, NULL, &(struct timeval){1, 0}) && !FD_ISSET(listener, &set);
  SHOW(is_ready);
}

static void pass_datagram(void) {
  int ends[2];
  int waiting = 0;
  char first[3] = "";
  char second[3] = "";
  REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && write(ends[0], "abcdef", 6) == 6);
  ioctl(ends[1], FIONREAD, &waiting);
  struct msghdr message = {.msg_iov = (struct iovec[]){{first, 2}, {second, 2}}, .msg_iovlen = 2};
  REQUIRE(recvmsg(ends[1], &message, 0) == 4);
  // CHECK: ab cd of 6, truncated
  printf("%s %s of %d, %s\n", first, second, waiting, message.msg_flags & MSG_TRUNC ? "truncated" : "whole");
}

int main(void) {
  run_team(WORKERS, share_lines);
  printf("sum %ld\n", sums[0] + sums[1] + sums[2]);
  REQUIRE(pipe(jobs) == 0);
  run_team(WORKERS, pass_jobs);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  listener = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, WORKERS) == 0);
  getsockname(listener, (void *)&address, &(socklen_t){sizeof address});
  run_team(WORKERS, talk);
  printf("%x %x %x\n", shares[0], shares[1], shares[2]);
  wait_for_events();
  pass_datagram();
}
