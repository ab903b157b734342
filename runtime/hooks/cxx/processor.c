// What rdtsc, rdrand, cpuid and their kin give the program. Compiled code runs the instruction in both modes,
// and then passes its results through here.
#include "runtime/hooks/hook.h"
#include "runtime/order/access.h"

#include <string.h>

static enum call_id call_named(const char *instruction) {
  enum call_id call = CALL_rdtsc;
  while (call != CALL_cpuid && strcmp(call_descriptions[call].name, instruction) != 0)
    call++;
  return call;
}

void __partrace_processor_input(const char *instruction, void *results, size_t size) {
  char piece[PARTRACE_LINE_SIZE];
  for (size_t done = 0; done < size; done += sizeof piece) {
    size_t piece_size = size - done < sizeof piece ? size - done : sizeof piece;
    access_copy_in(piece, (char *)results + done, piece_size);
    struct hook hook;
    if (!hook_enter(&hook, call_named(instruction), NULL, 0))
      return;
    hook_end_with_data(&hook, NULL, 0, piece, piece_size);
    hook_leave(&hook);
    access_copy_out((char *)results + done, piece, piece_size);
  }
}
