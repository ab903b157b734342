// A terminal is an input too, and a prompt comes out before the read, as it did.
// RUN: %pclang -O1 %s -o program
// RUN: echo $RANDOM | %python -c 'import pty; pty.spawn("./program")' > /dev/null
// RUN: partrace replay < /dev/null 2>&1 | FileCheck %s
// CHECK: number? got {{[0-9]+}} from /dev/pts/{{[0-9]+}}, a terminal with echo
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

int main(void) {
  int number = -1;
  struct termios modes = {0};
  printf("number? ");
  scanf("%d", &number);
  tcgetattr(STDIN_FILENO, &modes);
  fprintf(stderr, "got %d from %s, %s %s\n", number, ttyname(STDIN_FILENO),
          isatty(STDIN_FILENO) ? "a terminal" : "a file", modes.c_lflag & ECHO ? "with echo" : "without");
}
