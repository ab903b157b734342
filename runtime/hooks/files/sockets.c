// Sockets. Replay makes no connection: what arrived comes from the trace, and what is sent is dropped.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/redirected.h"

#include <errno.h>
#include <sys/socket.h>

// A buffer, and the variable that gives its size and then how much it would have needed.
#define UPDATES_SIZED(buffer, size)                                                                          \
  (INPUT_UPDATES(size, sizeof *(size)), INPUT_UPDATES(buffer, (size) && (int)*(size) > 0 ? *(size) : 0))

// clang-format off
INPUT(int, socket, (int family, int type, int protocol), (family, type, protocol), type, )
INPUT(int, socketpair, (int family, int type, int protocol, int *ends), (family, type, protocol, ends), type,
      INPUT_FILLS(ends, 2 * sizeof *ends))
INPUT(int, bind, (int number, const void *address, socklen_t size), (number, address, size), size, )
INPUT(int, listen, (int number, int backlog), (number, backlog), 0, INPUT_SENDS)
INPUT(int, connect, (int number, const void *address, socklen_t size), (number, address, size), size, INPUT_EXCHANGES)
INPUT(int, shutdown, (int number, int how), (number, how), how, INPUT_SENDS)
INPUT(int, accept, (int number, void *address, socklen_t *size), (number, address, size), 0,
      UPDATES_SIZED(address, size), INPUT_RECEIVES)
INPUT_AS(accept, int, accept4, (int number, void *address, socklen_t *size, int flags), (number, address, size, flags),
         flags, UPDATES_SIZED(address, size), INPUT_RECEIVES)
INPUT(int, getsockname, (int number, void *address, socklen_t *size), (number, address, size), 0,
      UPDATES_SIZED(address, size))
INPUT(int, getpeername, (int number, void *address, socklen_t *size), (number, address, size), 0,
      UPDATES_SIZED(address, size))
INPUT(int, getsockopt, (int number, int level, int name, void *value, socklen_t *size),
      (number, level, name, value, size), name, UPDATES_SIZED(value, size))
INPUT(int, setsockopt, (int number, int level, int name, const void *value, socklen_t size),
      (number, level, name, value, size), name, )

INPUT(ssize_t, send, (int number, const void *data, size_t size, int flags), (number, data, size, flags), size,
      INPUT_SENDS)
INPUT_AS(send, ssize_t, sendto, (int number, const void *data, size_t size, int flags, const void *to, socklen_t to_size),
         (number, data, size, flags, to, to_size), size, INPUT_SENDS)
INPUT_AS(send, ssize_t, sendmsg, (int number, const struct msghdr *message, int flags), (number, message, flags), 0,
         INPUT_SENDS)
INPUT_AS(send, int, sendmmsg, (int number, struct mmsghdr *messages, unsigned count, int flags),
         (number, messages, count, flags), count, INPUT_UPDATES(messages, count * sizeof *messages), INPUT_SENDS)
INPUT(ssize_t, recv, (int number, void *data, size_t size, int flags), (number, data, size, flags), size,
      INPUT_COUNTED(data, size, 1), INPUT_RECEIVES)
INPUT_AS(recv, ssize_t, recvfrom, (int number, void *data, size_t size, int flags, void *from, socklen_t *from_size),
         (number, data, size, flags, from, from_size), size, INPUT_COUNTED(data, size, 1),
         UPDATES_SIZED(from, from_size), INPUT_RECEIVES)
FORTIFIED(ssize_t, recv, (int number, void *data, size_t size, size_t capacity, int flags), (number, data, size, flags),
          size)
FORTIFIED(ssize_t, recvfrom,
          (int number, void *data, size_t size, size_t capacity, int flags, void *from, socklen_t *from_size),
          (number, data, size, flags, from, from_size), size)
// clang-format on

static ssize_t receive(int number, struct msghdr *header, const struct gathered *room, int flags) {
  struct iovec whole = {room->data, room->size};
  struct msghdr message = *header;
  message.msg_iov = &whole;
  message.msg_iovlen = 1;
  struct input input;
  if (!input_enter(&input, CALL_recv, room->size))
    return REAL(recvmsg)(number, &message, flags);
  struct msghdr *outcome = header;
  INPUT_FILLS(outcome, sizeof *outcome);
  INPUT_COUNTED(whole.iov_base, room->size, 1);
  INPUT_UPDATES(message.msg_name, message.msg_namelen);
  INPUT_UPDATES(message.msg_control, message.msg_controllen);
  INPUT_RECEIVES;
  ssize_t result = hook_replaying() ? 0 : REAL(recvmsg)(number, &message, flags);
  *outcome = (struct msghdr){.msg_namelen = message.msg_namelen,
                             .msg_controllen = message.msg_controllen,
                             .msg_flags = message.msg_flags};
  return input_leave(&input, result);
}

DEFINE_WRAPPER(ssize_t, recvmsg, (int number, struct msghdr *message, int flags)) {
  if (!wrapper_is_hooked(CALL_recv))
    return NEXT(recvmsg)(number, message, flags);
  struct msghdr header;
  struct gathered room;
  access_copy_in(&header, message, sizeof header);
  if (!transfer_gather(&room, header.msg_iov, header.msg_iovlen, false))
    return -1;
  struct msghdr outcome = header;
  ssize_t result = transfer_scatter(&room, receive(number, &outcome, &room, flags));
  if (result < 0)
    return result;
  header.msg_namelen = outcome.msg_namelen;
  header.msg_controllen = outcome.msg_controllen;
  header.msg_flags = outcome.msg_flags;
  access_copy_out(message, &header, sizeof header);
  return result;
}

DEFINE_WRAPPER(int, recvmmsg,
               (int number, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout)) {
  if (!wrapper_is_hooked(CALL_recv))
    return NEXT(recvmmsg)(number, messages, count, flags, timeout);
  unsigned done = 0;
  for (ssize_t size; done < count; messages[done++].msg_len = size) {
    bool may_wait = done == 0 || !(flags & MSG_WAITFORONE || timeout);
    size = wrapper_recvmsg(number, &messages[done].msg_hdr,
                           (flags & ~MSG_WAITFORONE) | (may_wait ? 0 : MSG_DONTWAIT));
    if (size < 0)
      return done ? (int)done : -1;
  }
  return (int)done;
}
