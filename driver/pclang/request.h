// What a command line asks for, as far as pclang needs to know.
#ifndef PCLANG_REQUEST_H
#define PCLANG_REQUEST_H

#include <glib.h>
#include <stdbool.h>

struct request {
  GPtrArray *arguments;    // for clang: all before `--` but pclang's own flags
  GPtrArray *trailing;     // `--` and the inputs after it
  GPtrArray *ignorelists;  // paths
  const char *model;       // the spec file of -fparallel-trace-model, if given
  const char *output;      // of a link
  bool is_cxx;             // called as pclang++
  bool traces;             // -fparallel-trace
  bool is_sync;            // -fparallel-trace=sync
  bool is_undone;          // -fno-parallel-trace was given
  bool wants_help;         // --help
  bool wants_mpi;          // --mpi
  bool stops_before_link;  // certainly, as with -c
  bool is_shared;          // -shared
  bool is_relocatable;     // -r
  bool uses_lto;           // -flto
  bool is_unoptimised;     // -O0
  bool uses_lld;           // -fuse-ld=lld
  const char *mpi_library; // the linker argument that names libmpi, if any
  const char *static_flag; // -static or -static-pie, if given
  const char *narrow_flag; // -m32 or the like, if in effect
  const char *sanitizer;   // one in effect that brings a runtime of its own, if any
};

// Exits with an error for a -fparallel-trace flag that does not exist.
struct request request_parse(char **argv);

// Lists the flags that pclang adds, on stdout.
void request_print_flags(void);

// Appends one argument for clang, and notes whether it names libmpi.
void request_add_link_argument(struct request *request, char *argument);

#endif
