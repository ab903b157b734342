// The slow paths of a library in a program without the runtime. Its quick functions do all the work.
#define ENTRY_NAME(name) fallback_##name
#define slow_poll quick_poll
#define slow_miss quick_miss
#define slow_enter quick_enter
#define slow_leave quick_leave
#include "runtime/order/entry.S"
