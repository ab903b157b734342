// Response files: `@FILE` stands for the arguments in FILE.
#ifndef PCLANG_RESPONSE_H
#define PCLANG_RESPONSE_H

#include <glib.h>

// Appends `argument` to `arguments`, or what it stands for.
void response_expand(GPtrArray *arguments, char *argument);

// Returns an `@FILE` argument for the null-terminated list. Child processes inherit the file.
char *response_create(char *const *arguments);

#endif
