// Replay changes none of the user's files, and its output folder gets what the recording wrote.
// RUN: %pclang -O2 %s -o program
// RUN: mkdir start; seq 1000 | tee start/{log,patched,shortened,victim} > start/mapped
// RUN: cp -a start plain; cp -a start work
// RUN: (cd plain; PARTRACE_OPTIONS=record=0 ../program > ../plain.out)
// RUN: (cd work; PARTRACE_OPTIONS=dir=../trace ../program > ../recorded.out 2> ../warnings)
// RUN: count 0 < warnings
// RUN: diff plain.out recorded.out
// RUN: diff -r --no-dereference -x log -x 'temporary*' -x fifo plain work
// RUN: not diff -r --no-dereference -x fifo plain work > /dev/null
// RUN: FileCheck %s < recorded.out
// RUN: mv work recorded; cp -a start work
// RUN: mkdir out; seq 100000 > out/log
// RUN: partrace replay --output-dir out trace | cmp - recorded.out
// RUN: diff -r start work
// RUN: diff -r --no-dereference -x fifo -x _root recorded out
// RUN: stat -c '%%a %%Y' out/folder/final | FileCheck %s --check-prefix=ATTRIBUTES
// ATTRIBUTES: 640 1000
#define _GNU_SOURCE
#include "Inputs/show.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <utime.h>

static FILE *shared_stream;

static void *append(void *name) {
  int own = open("log", O_WRONLY | O_APPEND);
  for (int i = 0; i < 200; i++) {
    dprintf(own, "%s %d\n", (char *)name, i);
    fprintf(shared_stream, "%s stream %d\n", (char *)name, i);
    if (i % 50 == 0)
      fflush(NULL);
  }
  close(own);
  return NULL;
}

static void append_from_threads(void) {
  shared_stream = fopen("log", "a");
  SHOW(ftell(shared_stream));
  char *names[] = {"a", "b", "c"};
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, append, names[i]);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  fputs("flushed only at exit\n", shared_stream);
}

static void change_contents(void) {
  char text[16] = "";
  int file = open("patched", O_RDWR);
  SHOW(pwrite(file, "patch", 5, 100));
  SHOW(writev(file, (struct iovec[]){{"ab", 2}, {"cd", 2}}, 2));
  SHOW(pread(file, text, 5, 100));
  // CHECK: read back patch
  printf("read back %s\n", text);
  SHOW(posix_fallocate(file, 0, 9000));
  SHOW(copy_file_range(file, &(off_t){0}, creat("copy", 0666), NULL, 1 << 20, 0));
  SHOW(truncate("shortened", 10));
  // CHECK: O_EXCL, 0666) = -1 EEXIST
  SHOW(open("patched", O_WRONLY | O_CREAT | O_EXCL, 0666));

  file = open("mapped", O_RDWR);
  char *mapped = mmap(NULL, 3000, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  REQUIRE(mapped != MAP_FAILED);
  SHOW(write(file, "written", 7));
  memcpy(mapped + 2000, mapped, 20);
  SHOW(msync(mapped, 3000, MS_SYNC));

  fflush(stdout);
  int console = dup(STDOUT_FILENO);
  REQUIRE(freopen("redirected", "w", stdout));
  puts("to the file");
  fflush(stdout);
  dup2(console, STDOUT_FILENO);
  dprintf(open("/dev/null", O_WRONLY), "to nowhere\n");
}

static void change_names(void) {
  SHOW(mkdir("folder", 0755));
  SHOW(mkdir("gone", 0755) + rmdir("gone"));
  FILE *draft = fopen("folder/../draft", "w+");
  fputs("before the rename\n", draft);
  fflush(draft);
  SHOW(rename("draft", "folder/final"));
  fputs("after it\n", draft);
  fclose(draft);
  SHOW(link("folder/final", "hard"));
  SHOW(symlink("folder", "soft"));
  SHOW(write(creat("soft/through", 0600), "link", 4));
  SHOW(chmod("soft/final", 0640));
  SHOW(utime("hard", &(struct utimbuf){1000, 1000}));
  SHOW(unlink("victim"));
  // CHECK: remove("victim") = -1 ENOENT
  SHOW(remove("victim"));
  SHOW(mkfifo("fifo", 0600));
  SHOW(write(open("fifo", O_RDWR), "x", 1));
}

static void use_temporary_files(void) {
  char name[] = "temporaryXXXXXX.txt";
  SHOW(write(mkstemps(name, 4), "kept", 4));
  char folder[] = "temporaryXXXXXX";
  REQUIRE(mkdtemp(folder));
  FILE *scratch = tmpfile();
  fputs("7", scratch);
  rewind(scratch);
  SHOW(getc(scratch));
  int memory = shm_open(folder, O_RDWR | O_CREAT | O_EXCL, 0600);
  SHOW(ftruncate(memory, 4096));
  SHOW(shm_unlink(folder));
  char *first = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, memory, 0);
  const volatile char *second = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memory, 0);
  *first = 42;
  // CHECK: *second = 42
  SHOW(*second);
}

int main(void) {
  append_from_threads();
  change_contents();
  change_names();
  use_temporary_files();
}
