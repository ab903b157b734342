// Answers the commands of partrace_gdb/ about the run that the debugger has stopped.
#ifndef PARTRACE_DRIVER_REPLAY_QUESTIONS_H
#define PARTRACE_DRIVER_REPLAY_QUESTIONS_H

#include "driver/partrace/replay/debugger.h"

// `question` is a name and its arguments, separated by spaces. Prints the answer, which is never empty, or
// exits with a message.
void questions_answer(const struct debugger *debugger, const char *question);

#endif
