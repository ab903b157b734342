// Ranks on other hosts. A mapped file is not shared between hosts, so such a rank maps private copies of the
// control and steering files. Its parent, the relay, and the supervisor exchange their contents by reading
// and writing files of the session's folder, which network file systems keep coherent from close to open.
#ifndef PARTRACE_DRIVER_REPLAY_RELAY_H
#define PARTRACE_DRIVER_REPLAY_RELAY_H

#include "driver/partrace/replay/session.h"

// Equal for processes that share memory mappings and process ids.
char *relay_identify_host(void);

// On the rank's host. Returns the folder of a local session in a child, and stays behind as its relay.
const char *relay_start(const char *session_folder, uint32_t rank);

// The supervisor's side.
struct relays;
// Before the ranks start.
struct relays *relays_open(const struct session *session);
// Copies orders out, and reports in. Unless `at_once`, it does so only now and then.
void relays_exchange(struct relays *relays, bool at_once);
bool relays_is_remote(const struct relays *relays, uint32_t rank);
bool relays_has_ended(const struct relays *relays, uint32_t rank);

#endif
