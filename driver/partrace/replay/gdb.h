// Starts gdb with our commands, or gdbserver on a port of the loopback interface.
#ifndef PARTRACE_DRIVER_REPLAY_GDB_H
#define PARTRACE_DRIVER_REPLAY_GDB_H

#include "driver/partrace/replay/debugger.h"

// gdbserver starts once a client has connected.
GPid gdb_start(const struct debugger *debugger, const char *executable, const char *socket_path);

// In the debugger's child: takes back the standard output, which gdbserver uses to talk.
void gdb_restore_output(void);

#endif
