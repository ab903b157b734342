#include "driver/partrace/frame_output.h"

#include "driver/partrace/text.h"
#include "runtime/system_headers.h"
#include "viewer-export/trace/symbols.h"

#include <inttypes.h>

void frame_output_address(GString *out, const struct trace_module *module, uint64_t address) {
  if (module) {
    text_append(out, module->path, -1);
    g_string_append_c(out, '+');
  }
  g_string_append_printf(out, "0x%" PRIx64, address - (module ? module->bias : 0));
}

static bool is_from_system_header(const struct symbols_frame *frame) {
  return frame->file && system_header_name(frame->file);
}

void frame_output_text(GString *out, const char *indent, const GArray *frames) {
  for (guint i = 0, shown = 0; i < frames->len; i++) {
    const struct symbols_frame *frame = &g_array_index(frames, struct symbols_frame, i);
    // Of what a library inlines into itself, only the function that the program calls says anything.
    if (frame->is_inlined && i + 1 < frames->len && is_from_system_header(frame) &&
        is_from_system_header(frame + 1))
      continue;
    g_string_append_printf(out, "%s#%-2u ", indent, shown++);
    text_append(out, frame->function ? frame->function : "??", -1);
    if (frame->file)
      text_append_position(g_string_append(out, frame->is_definition ? ", defined at " : " at "), frame->file,
                           frame->line, frame->column);
    else
      frame_output_address(g_string_append(out, " in "), frame->module, frame->address);
    g_string_append(out, frame->is_inlined ? " (inlined)\n" : "\n");
  }
}

json_object *frame_output_json(const GArray *frames) {
  json_object *array = json_object_new_array();
  for (guint i = 0; i < frames->len; i++) {
    const struct symbols_frame *frame = &g_array_index(frames, struct symbols_frame, i);
    json_object *value = json_object_new_object();
    json_set(value, "address", frame->address ? json_address(frame->address) : NULL);
    json_set_text(value, "module", frame->module ? frame->module->path : NULL);
    json_set_text(value, "function", frame->function);
    json_set_text(value, "file", frame->file);
    json_set_number(value, "line", frame->line);
    json_set_number(value, "column", frame->column);
    json_set(value, "inlined", json_object_new_boolean(frame->is_inlined));
    json_set(value, "definition", json_object_new_boolean(frame->is_definition));
    json_object_array_add(array, value);
  }
  return array;
}
