// Replay sees the files that the recording read, after they have gone. Recording gives what glibc gives.
// RUN: %pclang -O2 -D_FORTIFY_SOURCE=2 %s -o program
// RUN: mkdir -p tree/sub/deep tree/empty; seq 400000 > tree/numbers; echo one > tree/sub/a.txt
// RUN: echo two > tree/sub/b.txt; ln -s sub/a.txt tree/link; ln -s nowhere tree/broken; ln -s .. tree/sub/up
// RUN: PARTRACE_OPTIONS=record=0 ./program > plain
// RUN: ./program > recorded 2> warnings
// RUN: count 0 < warnings
// RUN: diff <(grep -v ^varies plain) <(grep -v ^varies recorded)
// RUN: not cmp -s plain recorded
// RUN: FileCheck %s < recorded
// RUN: rm -r tree; touch missing
// RUN: partrace replay | cmp - recorded
#define _GNU_SOURCE
#include "Inputs/show.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static char buffer[3 << 20];

static void use_descriptors(void) {
  // CHECK: open("missing", O_RDONLY) = -1 ENOENT
  SHOW(open("missing", O_RDONLY));
  int file = open("tree/numbers", O_RDONLY);
  // CHECK: read(file, buffer, sizeof buffer) = 2688895
  SHOW(read(file, buffer, sizeof buffer));
  SHOW(checksum(buffer, sizeof buffer));
  SHOW(pread(file, buffer, 5000, 77));
  SHOW(pread(file, buffer, 1, -1));
  SHOW(lseek(file, 10, SEEK_SET));
  SHOW(readv(file, (struct iovec[]){{buffer, 3}, {buffer + 100, 900}}, 2));
  SHOW(checksum(buffer, 5000));
  SHOW(dup(file));
  SHOW(fcntl(file, F_DUPFD, 40));
  SHOW(fcntl(file, F_GETFL));
  const char *mapped = mmap(NULL, 2000000, PROT_READ, MAP_PRIVATE, file, 4096);
  REQUIRE(mapped != MAP_FAILED);
  SHOW(checksum(mapped, 2000000));
  fflush(stdout);
  // CHECK: {{^}}5{{$}}
  SHOW(sendfile(STDOUT_FILENO, file, &(off_t){8}, 2));
  closefrom(file);
  SHOW(read(file, buffer, 1));
}

static void use_streams(void) {
  FILE *file = fopen("tree/numbers", "re");
  char *line = NULL;
  size_t capacity = 0;
  int number = 0;
  SHOW(fscanf(file, "%d ", &number));
  SHOW(ungetc(getc(file), file));
  SHOW(getline(&line, &capacity, file));
  SHOW(getdelim(&line, &capacity, 'x', file));
  SHOW(checksum(line, strlen(line)));
  SHOW(feof(file));
  SHOW(fseek(file, -7, SEEK_END));
  // CHECK: last 400000
  printf("last %s", fgets(buffer, 100, file));
  rewind(file);
  SHOW(fread(buffer, 7, 20000, file));
  SHOW(getc_unlocked(file));
  SHOW(ftell(file));
  SHOW(fputc('x', file));
  SHOW(fclose(file));
  SHOW(fopen("tree/numbers", "q") == NULL);
  REQUIRE(freopen("tree/link", "r", stdin));
  SHOW(fileno(stdin));
  SHOW(getwchar());
  file = fopen("/proc/self/stat", "r");
  printf("varies %p %s", (void *)line, fgets(buffer, 1000, file));
  file = fdopen(open("/dev/urandom", O_RDONLY), "r");
  printf("varies %d\n", getw(file));
}

static int print_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  printf("%s %d %d %d %o in %s\n", path, kind, place->base, place->level, status->st_mode,
         getcwd(buffer, 999));
  return 0;
}

static int skip_subfolders(const char *path, const struct stat *status, int kind, struct FTW *place) {
  print_entry(path, status, kind, place);
  return place->level ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
}

static void use_folders(void) {
  DIR *folder = opendir("tree");
  for (const struct dirent *entry; (entry = readdir(folder));)
    printf("%s %d\n", entry->d_name, entry->d_type);
  rewinddir(folder);
  puts(readdir(folder)->d_name);
  struct stat status;
  SHOW(fstatat(dirfd(folder), "link", &status, AT_SYMLINK_NOFOLLOW) + status.st_size);
  SHOW(closedir(folder));
  struct dirent **entries;
  int count = scandir("tree/sub", &entries, NULL, alphasort);
  // CHECK: 6 entries up to up
  printf("%d entries up to %s\n", count, entries[count - 1]->d_name);
  glob_t found;
  SHOW(glob("tree/s*/*.txt", 0, NULL, &found));
  // CHECK: 2 tree/sub/b.txt
  printf("%zu %s\n", found.gl_pathc, found.gl_pathv[1]);
  SHOW(nftw("tree", print_entry, 8, 0));
  SHOW(nftw("tree/", print_entry, 8, FTW_PHYS | FTW_DEPTH | FTW_CHDIR));
  SHOW(nftw("tree/sub", print_entry, 8, FTW_PHYS | FTW_CHDIR));
  SHOW(nftw("tree", skip_subfolders, 8, FTW_ACTIONRETVAL));
  SHOW(nftw("missing", print_entry, 8, 0));
  SHOW(access("missing", F_OK));
  SHOW(stat("tree/numbers", &status) + status.st_mtime);
  SHOW(chdir("tree"));
  SHOW(readlink("link", buffer, 100));
  // CHECK: /tree/sub/a.txt from {{.*}}/tree
  printf("%s from %s\n", realpath("link", NULL), getcwd(NULL, 0));
  SHOW(getcwd(buffer, 2) ? 0 : -1);
  SHOW(isatty(STDOUT_FILENO) - 1);
}

int main(void) {
  use_descriptors();
  use_streams();
  use_folders();
}
