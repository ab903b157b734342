// pclang's own warnings and errors, in clang's form and with clang's exit status.
#ifndef PCLANG_FAIL_H
#define PCLANG_FAIL_H

void warn_user(const char *text);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
