#include "runtime/os/mode.h"

#include <sys/mman.h>

struct mode_page mode_page;

void mode_start(enum mode mode) {
  OS_CALL(madvise, &mode_page, sizeof mode_page, MADV_WIPEONFORK);
  mode_page.mode = mode;
}

bool mode_turn_off(void) { return atomic_exchange(&mode_page.mode, MODE_OFF) != MODE_OFF; }
