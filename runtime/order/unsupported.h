// What the program did that a replay may not repeat.
#ifndef PARTRACE_ORDER_UNSUPPORTED_H
#define PARTRACE_ORDER_UNSUPPORTED_H

// While recording, warns once for each name and notes it in the trace. The name must outlive the call.
void unsupported_note(const char *name);

#endif
