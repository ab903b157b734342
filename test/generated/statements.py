"""The kinds of statement in generated programs. Each returns C that uses Inputs/racy.h.

Programs cannot crash: a racy value becomes an index only through pick(), strings end in a byte that
nobody writes, and a heap block has one owner at a time. They cannot deadlock: locks are taken in
rising order, nothing else waits without a deadline while one is held, and leaves never wait at all.
"""

from dataclasses import dataclass, replace
from random import Random

# As in racy.h.
ARENA, ELEMENTS, TEXT, SLOTS, LOCKS = 1024, 512, 200, 4, 10
LINE = 64
SIZES = {"u8": 1, "u16": 2, "u32": 4, "u64": 8, "u128": 16}
MAX_NESTING = 3

KINDS = {}


@dataclass(frozen=True)
class Place:
    """Where a statement goes, and so what it may do."""

    random: Random
    kinds: tuple  # names in KINDS
    leaves: tuple = ()  # functions that may be called anywhere
    routines: tuple = ()  # functions that may be called with no lock held
    first_lock: int = 0  # the lowest lock that may be taken; LOCKS in a leaf
    nesting: int = 0

    def block(self, length=None, **changes):
        inner = replace(self, nesting=self.nesting + 1, **changes)
        usable = [KINDS[name] for name in self.kinds if KINDS[name].fits(inner)] or [plain]
        chosen = self.random.choices(usable, [kind.weight for kind in usable], k=length or self.number(1, 3))
        lines = [line for kind in chosen for line in kind(inner).splitlines()]
        return "{\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def one_of(self, *choices):
        return self.random.choice(choices)

    def number(self, low, high):
        return self.random.randint(low, high)

    def index(self, bound):
        """A constant, or an expression that depends on the races so far."""
        return self.one_of(self.number(0, bound - 1), f"pick(self, {bound})")

    def aligned(self, size):
        """An address in the arena; most are in its first lines, so that threads meet."""
        return f"(shared.arena + {size} * {self.index(self.one_of(LINE, 4 * LINE, ARENA) // size)})"

    def leaf(self):
        return self.one_of(*self.leaves)


def kind(weight, fits=lambda place: True):
    def register(function):
        function.weight, function.fits = weight, fits
        KINDS[function.__name__] = function
        return function

    return register


def can_nest(place):
    return place.nesting < MAX_NESTING


def can_call(place):
    return bool(place.leaves)


def can_wait(place):
    return place.first_lock < LOCKS


def can_lock(place):
    return can_wait(place) and can_nest(place)


def holds_no_lock(place):
    return place.first_lock == 0 and bool(place.routines)


def rarely(one_in, statement):
    return f"if (pick(self, {one_in}) == 0) {{ {statement} }}"


def access(place, qualifier, name, address):
    declaration = (
        f"typedef {name} __attribute__((may_alias, aligned(1))) cell; {qualifier} cell *p = (cell *){address};"
    )
    use = place.one_of(
        "see(self, *p ^ (u128)*p >> 64);",
        "*p = (u128)self->hash * self->hash;",
        "*p += self->hash | 1;",
        "see(self, (*p)++);",
        "if (*p & 1) *p >>= 1; else *p = *p * 3 + 1;",
    )
    return f"{{ {declaration} {use} }}"


@kind(10)
def plain(place):
    name = place.one_of(*SIZES)
    return access(place, "", name, place.aligned(SIZES[name])).replace(", aligned(1)", "")


@kind(5)
def volatile(place):
    name = place.one_of(*SIZES)
    return access(place, "volatile", name, place.aligned(SIZES[name]))


@kind(4)
def unaligned(place):
    return access(place, "", place.one_of(*SIZES), f"(shared.arena + {place.index(4 * LINE)})")


@kind(4)
def straddling(place):
    name = place.one_of("u16", "u32", "u64", "u128")
    offset = f"{LINE} * (1 + {place.index(4)}) - {place.number(1, SIZES[name] - 1)}"
    return access(place, place.one_of("", "volatile"), name, f"(shared.arena + {offset})")


@kind(6)
def atomic(place):
    name = place.one_of(*SIZES)
    order = place.one_of("__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST")
    use = place.one_of(
        f"see(self, __atomic_load_n(p, {order}));",
        f"__atomic_store_n(p, self->hash, {order});",
        f"see(self, __atomic_exchange_n(p, self->hash, {order}));",
        f"see(self, __atomic_fetch_{place.one_of('add', 'sub', 'xor', 'or', 'nand')}(p, self->hash, {order}));",
        f"{name} old = *p; while (!__atomic_compare_exchange_n(p, &old, old * 5 + 1, 1, {order}, {order})) "
        "see(self, old);",
    )
    return f"{{ {name} *p = ({name} *){place.aligned(SIZES[name])}; {use} }}"


@kind(3)
def structure(place):
    name = place.one_of("small", "medium", "large")
    first, second = (f"shared.{name}s[{place.index(SLOTS)}]" for _ in range(2))
    change = f"see_bytes(self, &copy, sizeof copy); copy.words[{place.index(3)}] = self->hash;"
    return place.one_of(
        f"{{ struct {name} *from = &{first}; {second} = *from; }}",
        f"{{ struct {name} copy = {first}; {change} {second} = copy; }}",
        f"{{ struct {name} copy; __atomic_load(&{first}, &copy, __ATOMIC_SEQ_CST); {change} "
        f"__atomic_store(&{second}, &copy, __ATOMIC_SEQ_CST); }}",
    )


@kind(4)
def memory(place):
    half = ARENA // 2
    low, high = (f"shared.arena + {start} + {place.index(LINE)}" for start in (0, half))
    size = place.index(place.one_of(17, 130, half - LINE))
    return place.one_of(
        f"memcpy({low}, {high}, {size});",
        f"memcpy({high}, {low}, {size});",
        f"memmove({low}, shared.arena + {place.index(LINE)}, {size});",
        f"memset({place.one_of(low, high)}, (int)self->hash, {size});",
        f"memcpy(shared.u64s[{place.index(2)}], shared.doubles[{place.index(2)}], sizeof shared.u64s[0]);",
        f"see(self, memcmp({low}, {high}, {size}) > 0);",
        f"see(self, !memchr({low}, 7, {size}));",
    )


@kind(4)
def string(place):
    text, other = (f"shared.texts[{n}] + {place.index(TEXT // 2)}" for n in place.random.sample(range(2), 2))
    return place.one_of(
        f"({text})[{place.index(TEXT // 2)}] = pick(self, 8) ? 'a' + pick(self, 3) : 0;",
        f"memset({text}, 'a' + pick(self, 3), {place.index(TEXT // 2)});",
        f'strcpy({text}, "{"abc" * place.number(1, 30)}");',
        f"strncpy({text}, {other}, {place.index(TEXT // 2)});",
        f"see(self, strlen({text}));",
        f"see(self, strnlen({text}, {place.index(TEXT)}));",
        f"see(self, strcmp({text}, {other}) > 0);",
        f"see(self, strncmp({text}, {other}, {place.index(TEXT)}) < 0);",
        f"see(self, !{place.one_of('strchr', 'strrchr')}({text}, 'c'));",
        f"{{ char copy[TEXT + 1] = {{0}}; strcpy(copy, {text}); see_bytes(self, copy, sizeof copy); }}",
        f'snprintf({text}, {TEXT // 2}, "%lu", self->hash);',
    )


@kind(4)
def vector_loop(place):
    name = place.one_of("u8", "u32", "u64", "double")
    first, second = place.random.sample(range(2), 2)
    body = place.one_of(
        "to[i] = from[i] / 2 + step;",
        "to[i] = (to[i] + from[i]) / 2 + 1;",
        "sum += from[i];",
        "if (from[i] > to[i]) to[i] = step;",
        "to[i] = from[shared.u32s[0][i] % ELEMENTS] / 2 + step;",
        "to[i] = from[ELEMENTS - 1 - i] / 2 + step;",
        "to[i / 2 * 2] = from[i] / 2 + step;",
    )
    return (
        f"{{ {name} *restrict to = shared.{name}s[{first}], *from = shared.{name}s[{second}], sum = 0;\n"
        f"  {name} step = pick(self, 100); unsigned count = {place.index(ELEMENTS)};\n"
        f"  for (unsigned i = 0; i < count; i++) {{ {body} }}\n"
        "  see_bytes(self, &sum, sizeof sum); }"
    )


@kind(5, can_nest)
def branch(place):
    value = f"*{place.aligned(1)}"
    if place.number(0, 2):
        return f"if ({value} & {1 << place.number(0, 3)}) {place.block()} else {place.block()}"
    cases = "".join(f"case {case}: {place.block(1)} {place.one_of('break;', '')}\n" for case in range(4))
    return f"switch ({value} % 5) {{\n{cases}}}"


@kind(3, can_nest)
def loop(place):
    return f"for (unsigned n = 0; n < 4 && n <= *{place.aligned(1)} % 4U; n++) {place.block()}"


@kind(3, can_call)
def call(place):
    return f"{place.one_of(*place.leaves, *(place.routines if holds_no_lock(place) else ()))}(self);"


@kind(2, can_call)
def function_pointer(place):
    slot = f"shared.leaves[{place.index(SLOTS)}]"
    return place.one_of(f"{slot}(self);", f"{slot} = {place.leaf()};", "sort_with_callback(self);")


@kind(1, can_call)
def recursion(place):
    return f"recurse(self, {place.leaf()}, {place.index(4)}, false);"


@kind(1, can_call)
def long_jump(place):
    return f"recurse_and_escape(self, {place.leaf()}, {place.index(4)});"


def critical_section(place, array, forms, release, extra=lambda index: ""):
    """Takes a lock with one of `forms`, which are templates of the call."""
    index = place.number(place.first_lock, min(place.first_lock + 2, LOCKS - 1))
    lock = f"&{array}[{index}]"
    body = place.block(first_lock=LOCKS if array == "spinlocks" else index + 1)
    return f"if (succeeds(self, {place.one_of(*forms).format(lock)})) {{ {body} {extra(index)} {release}({lock}); }}"


def lock_forms(prefix, verb):
    return (
        f"{prefix}_{verb}({{}})",
        f"{prefix}_try{verb}({{}})",
        f"{prefix}_timed{verb}({{}}, soon(CLOCK_REALTIME))",
        f"{prefix}_clock{verb}({{}}, CLOCK_MONOTONIC, soon(CLOCK_MONOTONIC))",
    )


@kind(5, can_lock)
def mutex(place):
    def lock_again(index):
        lock = f"&mutexes[{index}]"
        return f"if (succeeds(self, pthread_mutex_trylock({lock}))) pthread_mutex_unlock({lock});"

    extra = place.one_of(lock_again, lambda index: "")
    return critical_section(place, "mutexes", lock_forms("pthread_mutex", "lock"), "pthread_mutex_unlock", extra)


@kind(3, can_lock)
def rwlock(place):
    forms = lock_forms("pthread_rwlock", place.one_of("rdlock", "wrlock"))
    return critical_section(place, "rwlocks", forms, "pthread_rwlock_unlock")


@kind(2, can_lock)
def spinlock(place):
    return critical_section(place, "spinlocks", lock_forms("pthread_spin", "lock")[:2], "pthread_spin_unlock")


@kind(3, can_lock)
def semaphore(place):
    return place.one_of(
        critical_section(place, "semaphores", lock_forms("sem", "wait"), "sem_post"),
        "sem_post(&tokens);",
        f"see(self, {place.one_of(*lock_forms('sem', 'wait')[1:]).format('&tokens')});",
        "{ int value; sem_getvalue(&tokens, &value); see(self, value); }",
    )


@kind(3, can_lock)
def condition(place):
    def wait(index):
        objects = f"&conditions[{index}], &mutexes[{index}]"
        return f"see(self, {place.one_of(*lock_forms('pthread_cond', 'wait')[2:]).format(objects)});"

    return place.one_of(
        critical_section(place, "mutexes", ["pthread_mutex_lock({})"], "pthread_mutex_unlock", wait),
        f"pthread_cond_{place.one_of('signal', 'broadcast')}(&conditions[{place.index(3)}]);",
    )


@kind(1, can_wait)
def once(place):
    return "run_once(self);"


@kind(1, can_wait)
def static_guard(place):
    return "initialize_static(self);"


@kind(2, can_lock)
def futex(place):
    return place.one_of(
        critical_section(place, "futexes", ["futex_lock(self, {})"], "futex_unlock"),
        f"see(self, syscall(SYS_futex, {place.aligned(4)}, FUTEX_WAKE_PRIVATE, 1));",
        f"see(self, syscall(SYS_futex, {place.aligned(4)}, FUTEX_WAIT_BITSET_PRIVATE, pick(self, 2), "
        "soon(CLOCK_MONOTONIC), NULL, FUTEX_BITSET_MATCH_ANY) ? errno : 0);",
    )


def spawning(place, *endings):
    return rarely(6, f"spawn(self, {place.one_of(*place.routines)}, {place.leaf()}, {place.one_of(*endings)});")


@kind(3, holds_no_lock)
def thread(place):
    return spawning(
        place, "JOIN", "TRY_JOIN", "TIMED_JOIN", "EXIT_AND_JOIN", "SPIN_AND_JOIN", "POLL_AND_JOIN", "DETACH"
    )


@kind(2, holds_no_lock)
def cancellation(place):
    return spawning(place, "CANCEL", "CANCEL_AT_ONCE")


@kind(1)
def key(place):
    return "{ pthread_key_t key; pthread_key_create(&key, NULL); see(self, key); pthread_key_delete(key); }"


@kind(1)
def processor(place):
    return place.one_of(
        "see(self, __builtin_readcyclecounter());",
        '{ u32 low, high; __asm__ volatile("rdtsc" : "=a"(low), "=d"(high)); see(self, low + high); }',
        f'__asm__ volatile("rdtsc; mov %%eax, %0" : "=r"(*(u32 *){place.aligned(4)}) : : "rax", "rdx");',
        "see(self, syscall(SYS_gettid));",
        f"syscall(SYS_getrandom, {place.aligned(8)}, 8, 0);",
    )


def block_size(place):
    return place.index(place.one_of(32, 1000, 300000))


@kind(2)
def heap(place):
    return f"trade_block(self, {block_size(place)}, false);"


@kind(1)
def address(place):
    return place.one_of(f"trade_block(self, {block_size(place)}, true);", "see(self, (uintptr_t)&self);")


@kind(2, can_wait)
def output(place):
    return rarely(
        4,
        place.one_of(
            'printf("%016lx\\n", self->hash);',
            'fprintf(stdout, "%u ", pick(self, 100));',
            "putchar('a' + pick(self, 26));",
            'puts("line");',
            'fwrite("text", 1, pick(self, 5), stdout);',
            "fflush(stdout);",
        ),
    )


@kind(1)
def clock(place):
    return place.one_of(
        f"see(self, soon({place.one_of('CLOCK_REALTIME', 'CLOCK_MONOTONIC', 'CLOCK_THREAD_CPUTIME_ID')})->tv_nsec);",
        "{ struct timeval now; gettimeofday(&now, NULL); see(self, now.tv_usec); }",
        "see(self, time(NULL));",
        "see(self, clock());",
    )


@kind(2, can_wait)
def blocking(place):
    return rarely(4, place.one_of("sched_yield();", "usleep(50);", "poll(NULL, 0, 1);"))
