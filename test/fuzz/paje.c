// The input is a Pajé file.
#include "test/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  support_start();
  support_write_file("input.paje", data, size);
  support_import("input.paje", true);
  return 0;
}
