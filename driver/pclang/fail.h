// pclang's own errors, in clang's form and with clang's exit status.
#ifndef PCLANG_FAIL_H
#define PCLANG_FAIL_H

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
