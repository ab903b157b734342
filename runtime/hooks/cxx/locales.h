// What the standard streams need of locales.
#ifndef PARTRACE_HOOKS_CXX_LOCALES_H
#define PARTRACE_HOOKS_CXX_LOCALES_H

// Once libstdc++ is loaded, and before threads use it.
void locales_prepare(void);

#endif
