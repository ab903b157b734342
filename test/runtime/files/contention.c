// Threads that open, share and close streams and descriptors at once, and a crash with output still buffered.
// RUN: %pclang -O2 %s -o program
// RUN: seq 3000 > input
// RUN: %replays --records 2 --status 134 -- ./program | FileCheck %s
// RUN: %status 134 partrace replay --output-dir out replays-1/trace-2 > /dev/null
// RUN: for file in file-* rotated-* unflushed; do cmp $file out/$file || exit; done
// CHECK-COUNT-4: hash
#define _GNU_SOURCE
#include "../Inputs/team.h"
#include "Inputs/show.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

static FILE *input;
static DIR *folder;
static int rotated;

static void contend(int thread) {
  volatile unsigned hash = 0;
  for (int i = 0; i < 60; i++) {
    char name[32];
    snprintf(name, sizeof name, "file-%d", i % 3);
    FILE *file = fopen(name, i % 4 ? "a+" : "w+");
    mix(&hash, fileno(file) + getc(file));
    fseek(file, 0, SEEK_END);
    for (int byte; !feof(input) && (byte = getc(input)) != '\n';)
      putc(byte, file);
    sched_yield();
    fclose(file);

    char *text;
    size_t size;
    file = open_memstream(&text, &size);
    putc('0' + thread, file);
    fclose(file);
    mix(&hash, write(rotated, text, size) + (readdir(folder) != NULL));
    free(text);
    if (i % 20 == thread) {
      snprintf(name, sizeof name, "rotated-%d", thread);
      int next = creat(name, 0666);
      dup2(next, rotated);
      close(next);
    }
  }
  printf("hash %x\n", hash);
}

int main(void) {
  input = fopen("input", "r");
  folder = opendir(".");
  rotated = creat("rotated-first", 0666);
  run_team(4, contend);
  FILE *unflushed = fopen("unflushed", "w");
  for (int i = 0; i < 1000; i++)
    fprintf(unflushed, "%d\n", i * getpid());
  fflush(stdout);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  abort();
}
