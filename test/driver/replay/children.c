// What the commands say of a forked child and of a program after exec, and that an export spares the trace.
// RUN: %pclang -O1 -g %s -o app
// RUN: PARTRACE_OPTIONS=dir=trace ./app
// RUN: %status 64 partrace replay trace/rank-0.children/1 2>&1 | grep 'only as part of its parent'
// RUN: partrace replay --gdb trace %batch -ex 'set follow-fork-mode child' -ex 'break leave_with' -ex continue \
// RUN:   2>&1 | FileCheck %s
// CHECK: ends by exec{{.*}}`exec`
// CHECK: leave_with (value=7)
//
// RUN: partrace pack trace -o pack
// RUN: for file in trace/rank-0.log trace/exec/job; do \
// RUN:   %status 64 partrace export --format chrome -o $file trace 2>&1 | grep 'the trace itself'; done
// RUN: %status 64 partrace export --format chrome -o ./pack pack
// RUN: for _ in 1 2; do partrace export --format chrome -o trace/mine.json trace; done
// RUN: partrace replay pack
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void leave_with(int value) { _exit(value); }

int main(int count, char **arguments) {
  if (count > 1)
    return 0;
  if (fork() == 0)
    leave_with(count + 6);
  wait(NULL);
  execl(arguments[0], arguments[0], "again", NULL);
  return 1;
}
