#include "viewer-export/viewer/server/request.h"

#include <inttypes.h>

void request_refuse(struct request *request, unsigned status, const char *format, ...) {
  if (request->refusal)
    return;
  va_list arguments;
  va_start(arguments, format);
  request->refusal = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  request->status = status;
}

const char *request_find(const struct request *request, const char *name) {
  return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *request_text(struct request *request, const char *name) {
  const char *text = request_find(request, name);
  if (!text)
    request_refuse(request, MHD_HTTP_BAD_REQUEST, "the parameter '%s' is missing", name);
  return text ? text : "";
}

uint64_t request_number(struct request *request, const char *name, uint64_t least, uint64_t most) {
  const char *text = request_text(request, name);
  guint64 number = least;
  if (least > most || !g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL))
    request_refuse(request, MHD_HTTP_BAD_REQUEST,
                   "'%s' takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%.40s'", name, least,
                   most, text);
  return request->refusal ? least : number;
}

size_t request_item(struct request *request, const char *name, size_t count) {
  if (!count)
    request_refuse(request, MHD_HTTP_NOT_FOUND, "this trace has no %s", name);
  return request_number(request, name, 0, count - 1);
}

size_t request_choice(struct request *request, const char *name, const char *const *choices, size_t count) {
  const char *text = request_text(request, name);
  g_autoptr(GString) list = g_string_new(NULL);
  for (size_t i = 0; i < count; i++) {
    if (g_str_equal(text, choices[i]))
      return i;
    g_string_append_printf(list, "%s%s", i ? ", " : "", choices[i]);
  }
  request_refuse(request, MHD_HTTP_BAD_REQUEST, "'%s' takes one of %s, not '%.40s'", name, list->str, text);
  return 0;
}

bool request_is_backward(struct request *request) {
  static const char *const directions[] = {"forward", "backward"};
  return request_choice(request, "direction", directions, G_N_ELEMENTS(directions));
}
