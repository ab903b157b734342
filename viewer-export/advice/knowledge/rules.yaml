# The rules of `partrace advise`. docs/advice.md explains their form.

crashed:
  about: A process crashed or called MPI_Abort
  query: >
    SELECT 100 AS score, rank, outcome, coalesce(' at ' || site, '') AS place
    FROM endings WHERE is_first_failure AND how IN ('crash', 'abort')
  finding: Rank {rank} {outcome}{place}
  evidence: It was the first process to fail; `partrace info {trace}` has its backtrace
  next: partrace replay --gdb {trace}
  view: gdb stops at the failure, and `help partrace` there lists the commands that go backwards
  alternative: "`partrace check {trace}` looks for a race or an MPI error behind it"

failed:
  about: A process exited with a status other than 0
  query: SELECT 70 AS score, rank, status FROM endings WHERE is_first_failure AND how = 'exit'
  finding: Rank {rank} exited with status {status}
  evidence: It was the first process to fail
  next: partrace check {trace}
  view: "`partrace view {trace}` shows what each thread did last"
  alternative: "`partrace replay --gdb {trace}` runs it again, exactly, under gdb"

deadlocked:
  about: Threads or ranks wait for each other in a cycle
  query: >
    SELECT 100 AS score, count(*) AS parties, min(event) AS event,
      group_concat(rank || '.' || thread || ' in ' || call || coalesce(' at ' || site, ''), '; ') AS places
    FROM (SELECT * FROM blocked WHERE in_cycle LIMIT 8) HAVING count(*)
  finding: The run hung in a deadlock
  evidence: "These wait for each other: {places}"
  next: partrace check --only deadlock {trace}
  view: The concurrency graph of `partrace view {trace}` draws the cycle
  alternative: "`partrace replay --gdb {trace}` stops with every thread where it was"

hung:
  about: A run that was killed, or still runs, has all its threads waiting, one of them for long
  query: >
    SELECT 90 AS score, event, rank, thread, call, site, time, (SELECT count(*) FROM blocked) AS waiting
    FROM blocked, job
    WHERE NOT EXISTS (SELECT 1 FROM blocked WHERE in_cycle) AND NOT computing AND time >= min(duration / 4, 1e10)
    ORDER BY call LIKE '%join', time DESC LIMIT 1
  finding: The run seems to have hung; thread {rank}.{thread} has not returned from {call} at {site}
  evidence: "It had waited for {time:time} at the trace's end. Threads inside a call: {waiting}"
  next: partrace stacks {trace}
  view: The concurrency graph of `partrace view {trace}` shows who waits for whom
  alternative: "`partrace check --no-replay {trace}` looks for the message or unlock that never came"

# To wait in a join while others work is what a main thread is for.
held-up:
  about: A thread has long been waiting at the end of a killed or running job, while others compute or spin
  query: >
    SELECT 40 AS score, event, rank, thread, call, site, time, computing FROM blocked, job
    WHERE NOT in_cycle AND computing AND call NOT LIKE '%join' AND time >= max(1e9, min(duration / 4, 1e10))
    ORDER BY time DESC LIMIT 1
  finding: Thread {rank}.{thread} has long been in {call} at {site}, while others compute or spin
  evidence: "It had waited for {time:time} at the trace's end. Threads outside a call: {computing}"
  next: partrace stacks {trace}
  view: The concurrency graph of `partrace view {trace}` shows who waits for whom
  alternative: "`partrace replay --gdb {trace}` stops with every thread where it was"

killed:
  about: A signal from outside ended the run
  query: >
    SELECT 60 AS score, rank, outcome FROM endings
    WHERE is_first_failure AND how IN ('signal', 'killed') AND NOT EXISTS (SELECT 1 FROM blocked WHERE in_cycle)
  finding: Rank {rank} {outcome}
  evidence: A time limit, the kernel's out-of-memory killer or a user does that. If no thread waited, it may have spun
  next: partrace stacks {trace}
  view: "`partrace view {trace}` shows the last moments, with memory use"
  alternative: "`partrace replay --gdb {trace}` stops with every thread where it was"

found:
  about: The last check found errors
  query: >
    SELECT 85 AS score, kind, message, site, min(event) AS event, count(*) AS count
    FROM findings WHERE severity = 'error' GROUP BY kind
  finding: "{kind} at {site}: {message}"
  evidence: "Findings of this kind in the last check: {count}"
  next: partrace explain {kind}
  view: The findings of `partrace view {trace}` lead to the moment and the line
  alternative: "`partrace check {trace}`, with the same --spec if it had one, prints each with the command that stops gdb on it"

imbalanced:
  about: One rank or thread has much more work than the others
  query: >
    SELECT 80.0 * (most_useful - mean_useful) / runtime AS score, balance.*,
      iif(among = 'rank', rank, rank || '.' || thread) AS busiest
    FROM balance, job
    WHERE count > 1 AND load_balance < 0.8 AND most_useful - mean_useful > max(runtime / 10, 1e6)
      AND (among = 'rank' OR thread_count > rank_count)
  finding: The load is imbalanced; the busiest {among} is {busiest}
  evidence: It works for {most_useful:time} and the mean of {count} is {mean_useful:time}, a load balance of {load_balance:percent}
  next: partrace report --critical-path {trace}
  view: The time-space chart of `partrace view {trace}`, or Paraver after `partrace export --format paraver -o run.prv {trace}`
  alternative: The balance column of `partrace report --only profile {trace}` names the functions that are spread unevenly

late-sender:
  about: Receives wait long for their sends
  query: >
    SELECT 100.0 * time / busy_time AS score, 1.0 * time / busy_time AS share, waits.*
    FROM waits, job WHERE cause = 'late sender' AND time > max(busy_time / 20, 1e6) ORDER BY time DESC
  finding: Late sender; {call} at {site} waits for the send at {cause_site}
  evidence: "{time:time} in all, {share:percent} of the threads' time. Rank {rank} waited longest, for rank {cause_rank}"
  next: partrace report --critical-path --only waits {trace}
  view: Perfetto draws the messages as arrows, after `partrace export --format perfetto -o run.pftrace {trace}`
  alternative: Send earlier, or post MPI_Irecv and compute before waiting

late-receiver:
  about: Sends wait long for their receives
  query: >
    SELECT 100.0 * time / busy_time AS score, 1.0 * time / busy_time AS share, waits.*
    FROM waits, job WHERE cause = 'late receiver' AND time > max(busy_time / 20, 1e6) ORDER BY time DESC
  finding: Late receiver; {call} at {site} waits for the receive at {cause_site}
  evidence: "{time:time} in all, {share:percent} of the threads' time. Rank {rank} waited longest, for rank {cause_rank}"
  next: partrace report --critical-path --only waits {trace}
  view: Perfetto draws the messages as arrows, after `partrace export --format perfetto -o run.pftrace {trace}`
  alternative: Post the receive earlier with MPI_Irecv, or send with MPI_Isend

late-arrival:
  about: Barriers or collectives wait long for the last to arrive
  query: >
    SELECT 70.0 * time / busy_time AS score, 1.0 * time / busy_time AS share, waits.*
    FROM waits, job WHERE cause IN ('barrier', 'collective') AND time > max(busy_time / 10, 1e6) ORDER BY time DESC
  finding: "{call} at {site} waits for the last to arrive"
  evidence: "{time:time} in all, {share:percent} of the threads' time. The longest wait was for rank {cause_rank}"
  next: partrace report --critical-path {trace}
  view: The time-space chart of `partrace view {trace}`
  alternative: Spread the work before it more evenly, with a dynamic schedule for an OpenMP loop

serial:
  about: OpenMP threads are idle while one runs the code between regions
  query: >
    SELECT 70.0 * time / busy_time AS score, 1.0 * time / busy_time AS share, waits.*,
      coalesce('before ' || cause_site, 'after its last region') AS place
    FROM waits, job WHERE cause = 'idle' AND time > max(busy_time / 5, 1e6) ORDER BY time DESC LIMIT 1
  finding: The team is idle during the serial code {place}
  evidence: "{time:time} in all, {share:percent} of the threads' time"
  next: partrace report --critical-path {trace}
  view: The time-space chart of `partrace view {trace}`
  alternative: "`partrace report --only tree {trace}` shows which functions that code calls"

contended-lock:
  about: Threads wait long for one lock
  query: >
    SELECT 100.0 * wait_time / busy_time AS score, 1.0 * wait_time / busy_time AS share, contention.*
    FROM contention, job WHERE wait_time > max(busy_time / 20, 1e6) ORDER BY wait_time DESC
  finding: The lock {name} is contended; {site} waits while it is held from {holder_site}
  evidence: "{contended} of {acquisitions} acquisitions waited, for {wait_time:time} or {share:percent} of the threads' time"
  next: partrace report --only locks,waits {trace}
  view: "`partrace view {trace}` and Perfetto draw each hand-over as an arrow"
  alternative: Do less while holding it, or split it into several locks

false-sharing:
  about: Threads write to different variables in one cache line
  query: >
    SELECT 5 + 90.0 * stall_time / busy_time AS score, sharing.*
    FROM sharing, job WHERE verdict = 'false sharing' AND count >= 1000 ORDER BY count DESC
  finding: False sharing on {name}, at {site}
  evidence: Its cache line changed hands {count} times, between threads that used different bytes of it
  next: partrace report --only variables {trace}
  view: The source view of `partrace view {trace}` shows each line's time
  alternative: Give each thread's data a line of its own with alignas(64), or sum in a local variable

overhead:
  about: The recorder's stalls take so much time that they distort the trace
  query: >
    SELECT 100.0 * recorder_time / busy_time AS score, 1.0 * recorder_time / busy_time AS share, recorder_time,
      (SELECT site FROM sharing ORDER BY stall_time DESC) AS site
    FROM job WHERE recorder_time > max(busy_time / 10, 1e7)
  finding: Recording has too much overhead for true times
  evidence: Ordering shared memory took {recorder_time:time}, {share:percent} of the threads' time, most of it at {site}
  next: partrace info {trace}
  view: The viewer and the exports show the stalls as a state of their own
  alternative: For timing alone, build with -fparallel-trace=sync, or name that code in -fparallel-trace-ignorelist

# A timed call costs about 40 ns.
probe-overhead:
  about: Timing a short function takes much of the run
  query: >
    SELECT min(80, 100.0 * 40 * count / busy_time) AS score, name, count, total / count AS mean, '!' || name AS exclusion
    FROM profile, job WHERE 40 * count > max(busy_time / 20, 1e6) ORDER BY count DESC
  finding: Timing {name} has too much overhead
  evidence: It was timed {count} times, at {mean:time} a call
  next: partrace report --only next {trace}
  view: The flat profile of `partrace report --sort count {trace}`
  alternative: Record again with `PARTRACE_OPTIONS=functions={exclusion}`

# Chrome's JSON takes about 85 bytes an event, and a browser fails from 512 MiB on.
too-large-for-json:
  about: A Chrome JSON export would be too big for a browser
  query: SELECT 15 AS score, events, 85 * events AS bytes FROM job WHERE 85 * events > 1 << 29
  finding: The trace is too large for a JSON export
  evidence: Its {events} events would take about {bytes:size}
  next: partrace export --format perfetto -o run.pftrace {trace}
  view: "`partrace view {trace}` loads only what is on the screen"
  alternative: Cut the export down with --from, --to, --ranks or --min-duration

not-replayable:
  about: The program did something that a replay cannot repeat
  query: SELECT 20 AS score, name, site, min(rank) AS rank FROM unreplayable GROUP BY name
  finding: "A replay may differ, because of: {name}"
  evidence: Rank {rank} first used it at {site}
  next: partrace replay {trace}
  view: "`partrace info {trace}` lists all such features"
  alternative: Reports, exports and `partrace check --no-replay {trace}` need no replay

reached-max-size:
  about: A log reached max_size, so only its start replays
  query: SELECT 20 AS score, min(rank) AS rank FROM endings WHERE reached_max_size HAVING count(*)
  finding: Only the start of the run replays
  evidence: The log of rank {rank} reached max_size, and has only the latest events after that
  next: partrace info {trace}
  view: "`partrace stacks {trace}` and the exports still show the last moments"
  alternative: Record again with a larger max_size, or with fewer timed functions

unchecked:
  about: Nobody has looked for bugs in the run
  query: SELECT 1 AS score, thread_count FROM job WHERE NOT checked AND NOT imported AND thread_count > 1
  finding: The run has not been checked for races, deadlocks and MPI errors
  evidence: Its {thread_count} threads can have such bugs even if it ended well
  next: partrace check {trace}
  view: "`partrace view {trace}` then shows the findings on the timeline"
  alternative: "`partrace hunt -- COMMAND` tries other schedules"
