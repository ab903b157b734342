// The input is a .prv, a .pcf and a .row file, with a form feed between them.
#include "test/fuzz/support.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"input.prv", "input.pcf", "input.row"};
  support_start();
  for (size_t i = 0, start = 0; i < G_N_ELEMENTS(names) && start <= size; i++) {
    const uint8_t *end = memchr(data + start, '\f', size - start);
    size_t length = end ? (size_t)(end - data) - start : size - start;
    support_write_file(names[i], data + start, length);
    start += length + 1;
  }
  support_import(names[0], true);
  return 0;
}
