// OpenMP's locks where they guard plain sections, in which the check sees every access. Two of those could
// have come in the other order unless they use the same memory, so only then does the lock order them.
#ifndef PARTRACE_RACES_SECTIONS_H
#define PARTRACE_RACES_SECTIONS_H

#include "runtime/races/checker.h"

// The token of an access in a plain section.
enum { SECTIONS_TOKEN = 1 };

// Set once a thread has read an atomic variable, through which the program may fix the order itself.
extern RUNTIME_DATA bool sections_may_be_scheduled;

// `lock` names the lock's object, and `site` may be null.
void sections_enter(struct checker *self, uintptr_t lock, const struct partrace_site *site);
void sections_leave(struct checker *self, uintptr_t lock);
// Takes a `struct checker` in a plain section, which from now on follows all earlier ones.
void sections_follow_earlier(void *checker);

#endif
