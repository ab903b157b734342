/* Lets a program put its own terms into its trace. For C and C++; pclang finds this file by itself.
 *
 *   partrace_begin(name)           begins a region on the calling thread; regions nest
 *   partrace_end()                 ends the thread's innermost region
 *   partrace_mark(name)            notes an instant
 *   partrace_counter(name, value)  gives a counter of the process a value, which is converted to double
 *   partrace_thread_name(name)     names the calling thread
 *
 * A name is a C string. It is copied, so it need not last.
 * Without -fparallel-trace the arguments are still evaluated, and nothing else is left of a call.
 */
#ifndef PARTRACE_H
#define PARTRACE_H

#ifdef __PARTRACE__

#define PARTRACE_ENTRY(name) __asm__("__partrace_" #name) __attribute__((visibility("hidden"), nothrow))

#ifdef __cplusplus
extern "C" {
#endif
void partrace_begin(const char *name) PARTRACE_ENTRY(begin);
void partrace_end(void) PARTRACE_ENTRY(end);
void partrace_mark(const char *name) PARTRACE_ENTRY(mark);
void partrace_counter(const char *name, double value) PARTRACE_ENTRY(counter);
void partrace_thread_name(const char *name) PARTRACE_ENTRY(thread_name);
#ifdef __cplusplus
}
#endif

#undef PARTRACE_ENTRY

#else

/* Even without optimisation, a literal does not reach the program. */
#define PARTRACE_DROP(argument) (__builtin_constant_p(argument) ? (void)0 : (void)(argument))

#define partrace_begin(name) PARTRACE_DROP(name)
#define partrace_end() ((void)0)
#define partrace_mark(name) PARTRACE_DROP(name)
#define partrace_counter(name, value) (PARTRACE_DROP(name), PARTRACE_DROP(value))
#define partrace_thread_name(name) PARTRACE_DROP(name)

#endif

#endif
