// Stack frames as text or JSON. Both take an array of `struct symbols_frame`.
#ifndef PARTRACE_DRIVER_FRAME_OUTPUT_H
#define PARTRACE_DRIVER_FRAME_OUTPUT_H

#include "driver/partrace/json.h"

// "PATH+0xOFFSET", or the address alone if the module is null.
void frame_output_address(GString *out, const struct trace_module *module, uint64_t address);
// One numbered line for each frame, except those that system headers inline into each other.
void frame_output_text(GString *out, const char *indent, const GArray *frames);
json_object *frame_output_json(const GArray *frames);

#endif
