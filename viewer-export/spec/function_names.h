// Which names in a trace a spec file's name stands for.
#ifndef PARTRACE_SPEC_FUNCTION_NAMES_H
#define PARTRACE_SPEC_FUNCTION_NAMES_H

#include <stdbool.h>

// `text` may hold * and ?. A C++ function also goes by its qualified name, with or without the arguments of
// its templates.
bool function_name_fits(const char *text, const char *name);

#endif
