# Answers to what users ask. `questions` holds the words that they ask with. In an example, {rank} is the rank
# that the question names.

start:
  summary: Record a first run, and see what it tells
  questions: getting started, begin, first steps, tutorial, compile and record my program, which command should I use
  text: |
    Compile with pclang -fparallel-trace, adding --mpi for an MPI program, and run as usual. Each run writes
    a trace, partrace/NAME-N. Commands take the latest one unless you name another. advise reads the trace
    and names the command that answers the next question.
  example: |
    pclang -fparallel-trace -O2 app.c -o app
    ./app
    partrace advise

building:
  summary: Build a project for recording
  questions: compile build link an MPI OpenMP pthreads C++ project, cmake, make, makefile, autoconf, configure, mpicc, compiler flags
  text: |
    pclang and pclang++ take clang's flags, and need -fparallel-trace both to compile and to link. --mpi adds
    MPI, and -fopenmp OpenMP. For make or configure, set CC='pclang -fparallel-trace'. For CMake, set
    CC=pclang and CFLAGS=-fparallel-trace. CXX and CXXFLAGS are alike.
  example: pclang --mpi -fparallel-trace -O2 ring.c -o ring

limits:
  summary: What cannot be recorded or replayed
  questions: supported, unsupported, limitations, languages, Fortran, gcc, libgomp, GPU, CUDA, checkpoints
  text: |
    C and C++ with threads, libomp and MPI replay, if pclang built them. Code from another compiler may be
    linked in, and is exact when it is free of races. Fortran, GCC's libgomp, GPUs and memory that another
    process writes are not recorded. There are no checkpoints. info lists what a run used that cannot be replayed.
  example: partrace info

traces:
  summary: Where traces go, and how to list, delete or do without them
  questions: trace folder directory, stored saved, list delete remove clean old traces, no trace written or missing, turn recording off, disable
  text: |
    A trace is the folder that one run records: partrace/NAME-N in the working directory, or where root= or
    dir= in PARTRACE_OPTIONS say. partrace/latest links to the newest. ls lists them and rm deletes them.
    There is none with record=0, after a good run with keep=failed, or if the program was linked without
    -fparallel-trace.
  example: |
    partrace ls
    PARTRACE_OPTIONS=record=0 ./app

replaying:
  summary: Run a recorded execution again
  questions: replay a run, rerun, repeat the same execution again, output files of a replay, overwrite
  text: |
    replay runs the program again with the recorded schedule, messages and inputs, and starts mpirun itself.
    It never changes your files: what the program writes goes to a scratch folder, or to --output-dir.
  example: partrace replay --output-dir results

comparing:
  summary: See what a change did to the times
  questions: compare two runs or versions, before and after, performance regression
  text: report --compare takes the earlier trace, and says how the run's and the functions' times have changed.
  example: partrace report --compare partrace/app-1 partrace/app-2

querying:
  summary: Ask your own question, or list the events
  questions: SQL query, database, tables, list print the events, log of a thread
  text: sql runs a query on tables of calls, messages, locks and more. dump prints the events themselves.
  example: partrace sql --tables

suppressing:
  summary: Leave out known findings, and run check in CI
  questions: ignore suppress silence a finding or warning, false positive, benign race, CI, continuous integration, SARIF
  text: |
    --suppress takes a file of KIND:PATTERN lines. check exits with 66 if an error remains, and --sarif
    writes the findings for a CI system.
  example: |
    echo 'data-race:statistics' > suppressions.txt
    partrace check --suppress suppressions.txt

slow:
  summary: Find out where a slow run spends its time
  questions: why is my program slow, slower, performance, bottleneck, hot spot, profile, speed up, faster, takes long, where does the time go, self time, total time
  text: |
    report divides the threads' time into useful work, MPI, synchronisation and the recorder's own stalls,
    and lists the functions. A function's self time is its total without the calls that it makes.
    Only what lies on the critical path can shorten the run. After a change,
    --compare says what it did.
  example: |
    partrace advise
    partrace report --critical-path

waiting:
  summary: Find out what a rank or thread waits for, and who makes it wait
  questions: why is rank waiting, thread waits, idle, blocked, wait time, late sender, time in MPI_Wait MPI_Recv barrier
  text: |
    For a run that has ended, report charges each wait to the line that waited and to the line that the
    other side was late to reach: a late sender or receiver, a collective, a barrier or a lock. For a job
    that waits right now, or was killed, stacks says what each thread's open call is waiting for.
  example: |
    partrace report --only waits
    partrace stacks --ranks {rank}

imbalance:
  summary: See whether the work is spread evenly
  questions: load imbalance, imbalanced, uneven work, does not scale, scaling, scalability, more cores no speedup, straggler, efficiency
  text: |
    Load balance is the mean useful time over the greatest. Communication efficiency is the greatest useful
    time over the runtime. Their product is the share of the machine that did useful work. The profile's
    balance column names the functions that are uneven.
  example: partrace report --only summary,threads,profile

critical-path:
  summary: The chain of work and waits that decides how long a run takes
  questions: critical path, what should I optimise optimize first, longest chain
  text: |
    It leads back from the run's end. Wherever a thread waited, it passes to the thread that ended the
    wait, through messages, collectives, locks, barriers, joins and tasks. Work off the path can be
    made faster with no effect on the run's length.
  example: partrace report --only path

contention:
  summary: Find the locks and variables that threads fight over
  questions: lock contention, contended mutex, false sharing, true sharing, cache line, threads slow each other
  text: |
    report lists each lock with the line that waited and the line that held it. It also lists the variables
    that moved between threads most often. Sharing is false if the threads only used different bytes of one
    cache line; padding cures that.
  example: partrace report --only locks,variables

communication:
  summary: See who sends what to whom
  questions: communication matrix, traffic, message sizes, how many messages, bytes sent between ranks, bandwidth
  text: report has the matrix. The table messages has each message, with both ends and their source lines.
  example: |
    partrace report --only communication partrace/ring-1
    partrace sql partrace/ring-1 'SELECT site, count(*), sum(sent_bytes) FROM messages WHERE sender = {rank} GROUP BY site'

hang:
  summary: Explain a run that hangs
  questions: my program hangs, hung, stuck, frozen, deadlock, deadlocked, never finishes or ends, no progress, timeout, killed at the time limit
  text: |
    The trace is readable while the job runs, and after it was killed in any way. stacks shows where every
    thread is. check finds the cycle of waits across locks, conditions, joins and MPI, and needs no replay
    for that. replay --gdb stops with every thread where it was.
  example: |
    partrace stacks
    partrace check --only deadlock

crash:
  summary: Debug a crash
  questions: my program crashed, crashes, segfault, segmentation fault, abort, assertion failed, core dump, backtrace
  text: |
    info has the backtrace. replay --gdb runs the same execution again and stops at the crash, as often as
    you like. There, `help partrace` lists the commands that go backwards and find the last write to an
    address.
  example: |
    partrace info
    partrace replay --gdb

rare:
  summary: Catch a failure that seldom happens
  questions: rare flaky intermittent failure, only fails sometimes, cannot reproduce, heisenbug, nondeterministic test
  text: |
    hunt records the command under perturbed schedules until it fails or hangs, and keeps that run. Or leave
    recording on with keep=failed, and wait. check also finds races and lock cycles in runs that passed.
  example: partrace hunt --runs 2 -- ./app

races:
  summary: Find data races and message races
  questions: find a data race, race condition, wrong or different result output between runs, results differ, thread safety, ThreadSanitizer
  text: |
    check replays the run and watches every access, so the recording pays nothing for it. Each finding has
    both stacks, and a command that stops gdb on it. A message race is a wildcard receive that another send
    could have matched.
  example: partrace check --only data-race,message-race

mpi-errors:
  summary: Find wrong uses of MPI
  questions: MPI error, message truncated, lost or unmatched message, mismatch, wrong tag or datatype, MPI_Abort, leaked request, MUST
  text: check matches every message, collective and request in the trace, also if MPI aborted the job.
  example: partrace check partrace/ring-1

debugging:
  summary: Debug a replay in gdb, forwards and backwards
  questions: debug with gdb, debugger, breakpoint, step backwards, reverse, who wrote this variable, debug one rank on a laptop, IDE
  text: |
    Breakpoints and pauses do not change a replay. --gdb-rank debugs one rank while the others follow, and
    --rank replays it alone, with no mpirun. --stop-at halts at an event that dump, sql or check has named.
    In gdb, see `help partrace`.
  example: partrace replay --gdb-rank {rank} partrace/ring-1

divergence:
  summary: What to do if a replay diverges
  questions: replay diverged, divergence, replay differs or is not exact, cannot replay, 67
  text: |
    The message names the event, both operations and a likely cause. That is most often a race in code that
    pclang did not compile, or compiled with =sync or an ignorelist, or an input that is not recorded. info
    lists such modules and calls.
  example: partrace info

overhead:
  summary: Make recording cheaper, and traces smaller
  questions: recording overhead, recording is slow or expensive, trace too big, huge or large, size, disk space full
  text: |
    info says at which lines recording spent its time and bytes. functions= times fewer functions.
    -fparallel-trace=sync and an ignorelist leave plain accesses alone, at the price that races there do not
    replay. max_size bounds the trace, and keep=failed deletes those of good runs.
  example: |
    partrace info
    PARTRACE_OPTIONS='functions=main,solve max_size=100M' ./app

refining:
  summary: Time more or fewer functions without recompiling
  questions: function is missing from the profile, not timed, more detail, choose select filter functions, user regions, annotate, marks
  text: |
    Short, frequent functions stop being timed by themselves. functions= chooses at the start, ctl in a
    running job, and replay --functions adds some to the very same execution. <partrace.h> adds your own
    regions, marks and counters.
  example: |
    partrace report --only next
    partrace replay --functions 'solve*' -o refined

resources:
  summary: See memory, CPU time and I/O over the run
  questions: memory use usage, memory leak, memory grows, resident, out of memory, CPU time, page faults, context switches, input output bytes, counters
  text: They are counters in the viewer and the exports, and rows of the table counters.
  example: partrace sql 'SELECT rank, name, max(value), unit FROM counters GROUP BY rank, name'

viewing:
  summary: Look at the timeline
  questions: view visualise visualize see the timeline, open trace in a browser, Perfetto Paraver Vampir ViTE, watch a running job live, JSON too large
  text: |
    view serves its own viewer, which follows running jobs, links events to source lines, and takes traces
    of any size. For Perfetto, the format perfetto is smaller than chrome. paraver is for Paraver, otf2 for
    Vampir, and paje for ViTE.
  example: |
    partrace export --format perfetto -o run.pftrace
    partrace view --no-open

moving:
  summary: Move a recording to another machine, or bring in another tool's
  questions: copy send share move, cluster, Slurm, several nodes hosts, Extrae Score-P other tools, secrets in the environment
  text: |
    pack makes one file that every command opens. It holds the program, its inputs and its environment;
    env_exclude keeps variables out. merge joins the folders of several hosts. import reads OTF2, Paraver
    and Paje traces.
  example: partrace pack -o run.partrace

specifications:
  summary: State what the program should do, and find where a run departs from it
  questions: write or draft a spec file, specification, protocol, YAML
  text: |
    A spec file names events, and gives the topology, the pattern of each loop, conditions that are errors,
    and a model of activities. spec drafts one from a good run.
  example: |
    partrace spec partrace/ring-1 > draft.yaml
    partrace check --no-replay --spec draft.yaml partrace/ring-1

spec-events:
  summary: Name events in a spec file, and declare your own sends and receives
  questions: abstract named events, home-made messaging layer, queue between threads, channel, as send or receive, condition
  text: |
    Under events, each name takes a call, function, region, mark, counter or imported type, and may add where,
    an SQL condition. With `as: send` and `as: receive`, events pair up in each channel and get peers and
    arrows. peer, channel, bytes and tag are SQL expressions; without them, the first lock taken is the channel.
  example: |
    echo 'events: {shift: {call: MPI_Sendrecv, where: bytes > 0}}' > events.yaml
    partrace check --no-replay --spec events.yaml partrace/ring-1

spec-topology:
  summary: Say in a spec file who may talk to whom
  questions: topology, ring, line, grid, torus, tree, hypercube, star, graph, neighbours, neighbors, roles, members, Graphviz
  text: |
    kind is ring, line, grid, torus, tree, hypercube, star or graph, with dims, arity, center or edges. It
    names the neighbours: left and right; north, south, west and east; parent and children; dim0 and so on.
    members gives the mapping, and over chooses ranks or threads. What the file leaves open comes from
    MPI_Cart_create or a graph communicator. A message between others than neighbours is a finding.
  example: |
    echo 'topology: {kind: ring}' > topology.yaml
    partrace report --spec topology.yaml --topology dot partrace/ring-1

spec-loops:
  summary: Give the expected order of events in a spec file
  questions: loops, pattern syntax grammar, sequence, choice, repetition, any order, forbid, departure, iteration
  text: |
    A loop has a pattern, and may have ranks, role or threads, and events to forbid. `a b` is a sequence,
    `a | b` a choice, `a & b` both in any order; `a*`, `a+`, `a?` and `a{2,4}` repeat. `a(right)` names the
    peer, `a(children)` is once with each, and `a(same)` has the peer of the event before. Events that the
    pattern does not name are skipped, as are neighbours that are missing at a border.
  example: |
    echo '{events: {shift: MPI_Sendrecv}, topology: ring, loops: {rounds: shift(right)+}}' > loops.yaml
    partrace check --no-replay --spec loops.yaml partrace/ring-1

spec-errors:
  summary: Name conditions in a spec file that must never hold
  questions: own user-defined errors, assertion, mismatched-sizes, mismatched-pairs
  text: |
    Under errors, each name takes a table of sql and a condition, where, and may add a severity and a message.
    Two are ready: mismatched-sizes finds a message whose size differs from what its receive asked for, and
    mismatched-pairs a send with no receive or a receive with no send.
  example: |
    echo 'errors: {large: {table: messages, where: sent_bytes > 1e9}, mismatched-pairs: }' > errors.yaml
    partrace check --no-replay --spec errors.yaml partrace/ring-1

spec-model:
  summary: Trace a program's phases with no source edit, and test their order
  questions: model, activities, phases, model-driven instrumentation, overlap
  text: |
    Under model, activities maps each name to a function, a loop (FILE:LINE) or lines (FILE:FIRST-LAST), and
    order is a pattern of them, in which `a & b` may overlap. The trace carries the model, so check needs no file.
  example: |
    echo 'model: {activities: {whole: {function: main}}, order: whole}' > phases.yaml
    pclang -fparallel-trace-model=phases.yaml -O2 app.c -o phased
    ./phased
    partrace check --only model

annotating:
  summary: Name regions, moments, values and threads in the source
  questions: partrace.h, partrace_begin, partrace_end, partrace_mark, partrace_counter, partrace_thread_name, annotate
  text: |
    Include <partrace.h>. partrace_begin(name) and partrace_end() enclose a region, partrace_mark(name) notes a
    moment, partrace_counter(name, value) a value, and partrace_thread_name(name) names the calling thread.
  example: partrace sql 'SELECT name, count(*) FROM marks GROUP BY name'

recording-options:
  summary: Change how a run is recorded
  questions: PARTRACE_OPTIONS, environment variable, keys, settings, configure the recorder
  text: |
    PARTRACE_OPTIONS holds key=value pairs, separated by whitespace; quotes work. help=1 lists the keys, and
    explain describes each. An unknown key stops the program before main, with status 64.
  example: PARTRACE_OPTIONS='root=traces keep=failed' ./app

rules:
  summary: Add your own rules to advise
  questions: write add custom own rule, extend advise, knowledge base
  text: |
    A YAML file maps each rule's name to a query and the texts finding, evidence, next, view and
    alternative. The query may read the tables of sql and these: job, endings, blocked, unreplayable,
    findings, balance, waits, contention, sharing and profile. Its column score, from 0 to 100, ranks the
    advice. In the texts, {COLUMN} is a value, {COLUMN:time}, :size and :percent format it, and {trace}
    is the trace.
  example: |
    echo 'long: {query: "SELECT duration FROM job WHERE duration > 1e6", finding: "It took {duration:time}"}' > rules.yaml
    partrace advise --rules rules.yaml

status:
  summary: What partrace's exit statuses mean
  questions: exit status code 64 65 66 67 68 74 137
  text: |
    64  Wrong usage, or a bad option, spec file or rule
    65  The trace is missing, corrupt or too new, or something that its replay needs has changed
    66  check found an error, or hunt a failure
    67  The replay diverged
    68  A check that was asked for by name could not run
    74  A file could not be written
    Otherwise replay gives the recorded program's status, which is 128 + N for signal N.
  example: partrace check || echo "status $?"
