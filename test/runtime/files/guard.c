// The kernel stops a replay from changing files by a system call that no wrapper sees.
// REQUIRES: landlock
// RUN: %pclang -O1 %s -o program
// RUN: touch precious; ./program; not test -e precious
// RUN: touch precious; partrace replay; test -e precious
#include <sys/syscall.h>

int main(void) {
  long result = SYS_unlink;
  __asm__ volatile("syscall" : "+a"(result) : "D"("precious") : "rcx", "r11");
}
