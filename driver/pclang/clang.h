// Runs clang on a request's arguments.
#ifndef PCLANG_CLANG_H
#define PCLANG_CLANG_H

#include "driver/pclang/request.h"

// Whether clang would run the linker. It would not for --version, for no input or for headers alone.
bool clang_would_link(const struct request *request);

// Replaces this process.
_Noreturn void clang_exec(const struct request *request);
// Runs it as a child, and returns its status as a shell shows it.
int clang_run(const struct request *request);

#endif
