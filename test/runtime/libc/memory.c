// Races inside memory, string and output functions replay, and those functions give what glibc's give.
// RUN: %pclang -O2 -fno-builtin %s -o program
// RUN: %replays --records 2 -- ./program | FileCheck %s
#define _GNU_SOURCE
#include "../Inputs/team.h"
#include "../files/Inputs/show.h"

// The last byte of each is never written.
static char block[10001], text[101];

static void race(int thread) {
  volatile unsigned hash = 0;
  char own[sizeof block];
  for (int i = 0; i < 400; i++) {
    memset(block + i, 'a' + thread, sizeof block - 1 - i);
    memmove(block, block + 7, 5000);
    memcpy(own, block, sizeof own);
    snprintf(text, sizeof text - 1, "%d %.*s", i, i % 80, block);
    mix(&hash, checksum(own, 300) + strlen(text) + (memcmp(own, block, sizeof own) > 0));
    mix(&hash, strspn(block, "a") + (strstr(block, "ab") != NULL) + (strcmp(text, own) > 0));
    if (i % 40 == 0) {
      puts(text);
      putchar('0' + thread);
      fwrite(text, 1, 2, stdout);
      sched_yield();
    }
  }
  printf("\nhash %x\n", hash);
}

int main(void) {
  char line[9000];
  memset(line, 'x', sizeof line);
  strcpy(line + 8000, "Needle");
  // CHECK: 8006 8000 8005 8001 0 11
  printf("%zu %td %td %zu %d %d\n", strlen(line), strstr(line, "Ne") - line, strrchr(line, 'e') - line,
         strcspn(line, "de"), strcasecmp(line + 8000, "nEEDLE"), snprintf(NULL, 0, "%5d%s", 1, line + 8000));
  // CHECK: Needle+Nee
  puts(strncat(strcat(strcpy(line, line + 8000), "+"), line + 8000, 3));
  // CHECK-COUNT-3: hash
  run_team(3, race);
}
