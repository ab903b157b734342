# An example for each topic, by kind and full name. "*" serves the rest of its kind, with {name} and {parent}
# filled in. Without either, a topic that is no option has its parent's. A test runs them all; it has the
# threaded program app, the MPI program ring, a trace of each, the running job partrace/server-1, and in ID a
# thread of a viewer's replay.

command:
  advise: partrace advise
  explain: |
    partrace explain load balance
    partrace explain why is rank 3 waiting
  ls: partrace ls
  info: partrace info
  dump: partrace dump --threads 1
  schema: partrace schema
  stacks: partrace stacks partrace/server-1
  ctl: partrace ctl --only 'solve*' partrace/server-1
  rm: partrace rm partrace/app-1
  pack: partrace pack -o run.partrace
  merge: |
    partrace pack --no-replay --ranks 0 -o node1.partrace partrace/ring-1
    partrace pack --no-replay --ranks 1 -o node2.partrace partrace/ring-1
    partrace merge -o whole node1.partrace node2.partrace
  replay: partrace replay
  export: partrace export --format perfetto -o run.pftrace
  import: |
    partrace export --format paraver -o run.prv
    partrace import run.prv -o imported
  report: partrace report
  sql: partrace sql 'SELECT name, count, self FROM functions ORDER BY self DESC LIMIT 5'
  check: partrace check
  spec: partrace spec partrace/ring-1 > draft.yaml
  hunt: partrace hunt --runs 2 -- ./app
  view: partrace view --no-open
  completion: partrace completion -- export --format p

option:
  advise --rules: |
    echo 'long: {query: "SELECT duration FROM job WHERE duration > 1e6", finding: "It took {duration:time}"}' > rules.yaml
    partrace advise --rules rules.yaml
  advise --json: partrace advise --json
  explain --list: partrace explain --list
  explain --json: partrace explain --json sent_bytes
  explain --reference: partrace explain --reference > reference.md
  explain --man: partrace explain --man man1
  ls --json: partrace ls --json
  info --all: partrace info --all
  info --environment: partrace info --environment
  info --json: partrace info --json
  dump --ranks: partrace dump --ranks 1 partrace/ring-1
  dump --threads: partrace dump --threads 1-2
  dump --kinds: partrace dump --kinds thread_start,thread_end
  dump --process: partrace dump --process
  dump --environment: partrace dump --environment
  dump --json: partrace dump --json
  schema --json: partrace schema --json
  stacks --ranks: partrace stacks --ranks 0 partrace/server-1
  stacks --all: partrace stacks --all partrace/server-1
  stacks --json: partrace stacks --json partrace/server-1
  ctl --reset: partrace ctl --reset partrace/server-1
  ctl --only: partrace ctl --only 'solve*,main' partrace/server-1
  ctl --on: partrace ctl --on 'solve*' partrace/server-1
  ctl --off: partrace ctl --off '*' partrace/server-1
  ctl --ranks: partrace ctl --ranks 0 --on solve partrace/server-1
  ctl --timeout: partrace ctl --timeout 2min --on solve partrace/server-1
  ctl --json: partrace ctl --json partrace/server-1
  pack --output: partrace pack --output run.partrace
  pack --ranks: partrace pack --ranks 1 -o rank1.partrace partrace/ring-1
  pack --launcher: partrace pack --ranks 1 --launcher 'mpirun -n 2' partrace/ring-1
  pack --no-replay: partrace pack --ranks 1 --no-replay partrace/ring-1
  merge --output: partrace merge --output whole partrace/ring-1
  replay --launcher: partrace replay --launcher 'mpirun -n 2' partrace/ring-1
  replay --output-dir: partrace replay --output-dir results
  replay --force: partrace replay --force
  replay --rank: partrace replay --rank 1 partrace/ring-1
  replay --store-payload: partrace replay --store-payload 0-1 partrace/ring-1
  replay --gdb: partrace replay --gdb
  replay --gdb-rank: partrace replay --gdb-rank 1 partrace/ring-1
  replay --gdbserver: partrace replay --gdbserver 0
  replay --attach: partrace replay --attach "$ID"
  replay --stop-at: partrace replay --stop-at 0.1:2
  replay --functions: partrace replay --functions 'solve*' -o refined
  replay --output: partrace replay --functions '*' --output refined
  export --format: partrace export --format paraver -o run.prv
  export --output: partrace export --format chrome --output - | gzip > run.json.gz
  export --from: partrace export --format chrome --from 1ms -o run.json
  export --to: partrace export --format chrome --to 1.5s -o run.json
  export --spec: partrace export --format chrome --spec spec.yaml -o run.json partrace/ring-1
  export --critical-path: partrace export --format chrome --critical-path -o run.json
  export --no-critical-path: partrace export --format chrome --no-critical-path -o run.json
  export --ranks: partrace export --format chrome --ranks 1 -o run.json partrace/ring-1
  export --min-duration: partrace export --format chrome --min-duration 20us -o run.json
  import --output: |
    partrace export --format otf2 -o archive
    partrace import archive/traces.otf2 --output imported
  import --time-unit: |
    partrace export --format paje -o run.paje
    partrace import --time-unit ms run.paje -o imported
  report --critical-path: partrace report --critical-path
  report --compare: partrace report --compare partrace/app-1 partrace/app-2
  report --only: partrace report --only waits,locks
  report --sort: partrace report --only profile --sort total
  report --top: partrace report --top 30
  report --spec: partrace report --spec spec.yaml partrace/ring-1
  report --topology: partrace report --spec spec.yaml --topology dot partrace/ring-1 > ring.dot
  report --json: partrace report --json
  report --from: partrace report --from 1ms
  report --to: partrace report --to 1.5s
  report --ranks: partrace report --ranks 1 partrace/ring-1
  sql --json: partrace sql --json 'SELECT * FROM threads'
  sql --tables: partrace sql --tables
  sql --from: partrace sql --from 1ms 'SELECT count(*) FROM calls'
  sql --to: partrace sql --to 1.5s 'SELECT count(*) FROM calls'
  sql --ranks: partrace sql --ranks 1 partrace/ring-1 'SELECT count(*) FROM calls'
  check --only: partrace check --only deadlock,lock-order
  check --no-replay: partrace check --no-replay
  check --launcher: partrace check --launcher 'mpirun -n 2' partrace/ring-1
  check --suppress: |
    echo 'data-race:statistics' > suppressions.txt
    partrace check --suppress suppressions.txt
  check --fail-on: partrace check --fail-on warning
  check --json: partrace check --json
  check --sarif: partrace check --sarif findings.sarif
  check --spec: partrace check --no-replay --spec spec.yaml partrace/ring-1
  spec --output: partrace spec --output draft.yaml partrace/ring-1
  hunt --runs: partrace hunt --runs 2 -- ./app
  hunt --timeout: partrace hunt --runs 1 --timeout 30s -- ./app
  hunt --jobs: partrace hunt --runs 2 --jobs 2 -- ./app
  hunt --seed: partrace hunt --runs 1 --seed 7 -- ./app
  hunt --json: partrace hunt --runs 1 --json -- ./app
  view --port: partrace view --no-open --port 0
  view --no-open: partrace view --no-open
  view --critical-path: partrace view --no-open --critical-path
  view --spec: partrace view --no-open --spec spec.yaml partrace/ring-1
  view --replay: partrace view --no-open --replay
  view --launcher: partrace view --no-open --replay --launcher 'mpirun -n 2' partrace/ring-1
  view --force: partrace view --no-open --replay --force

flag:
  "*": pclang {name} -O2 app.c -o app
  -fparallel-trace-ignorelist=: |
    echo 'fun:solve*' > ignored.txt
    pclang -fparallel-trace -fparallel-trace-ignorelist=ignored.txt -O2 app.c -o app
  -fparallel-trace-model=: |
    echo 'model: {activities: {solving: {function: solve}}}' > model.yaml
    pclang -fparallel-trace-model=model.yaml -O2 app.c -o app
  --mpi: pclang -fparallel-trace --mpi -O2 ring.c -o ring

key:
  root: PARTRACE_OPTIONS=root=traces/%h ./app
  dir: PARTRACE_OPTIONS=dir=run-%p ./app
  record: PARTRACE_OPTIONS=record=0 ./app
  keep: PARTRACE_OPTIONS=keep=failed ./app
  functions: PARTRACE_OPTIONS='functions=solve*,!solve_row' ./app
  monitor: PARTRACE_OPTIONS=monitor=0 ./app
  env_exclude: PARTRACE_OPTIONS='env_exclude=*TOKEN*,*PASSWORD*' ./app
  payload: PARTRACE_OPTIONS=payload=0 mpirun -n 2 ./ring
  chaos: PARTRACE_OPTIONS=chaos=42 ./app
  max_size: PARTRACE_OPTIONS=max_size=500M ./app
  max_input: PARTRACE_OPTIONS=max_input=2G ./app
  help: PARTRACE_OPTIONS=help=1 ./app

format:
  chrome: partrace export --format chrome -o run.json
  paraver: partrace export --format paraver -o run.prv
  perfetto: partrace export --format perfetto -o run.pftrace
  paje: partrace export --format paje -o run.paje
  otf2: partrace export --format otf2 -o archive
  sqlite: partrace export --format sqlite -o run.db

finding:
  "*": partrace check --only {name} partrace/ring-1
  data-race: partrace check --only data-race
  lock-order: partrace check --only lock-order
  topology: partrace check --only topology --spec spec.yaml partrace/ring-1
  loop: partrace check --only loop --spec spec.yaml partrace/ring-1
  model: partrace check --only model partrace/modelled-1
  user: partrace check --only user --spec spec.yaml partrace/ring-1

rule:
  "*": partrace advise

section:
  "*": partrace report --only {name}
  comparison: partrace report --only comparison --compare partrace/app-1 partrace/app-2

sheet:
  "*": partrace report --only {name} --json
  efficiency: partrace report --only summary --json
  causes: partrace report --only waits --json
  traffic: partrace report --only communication --json partrace/ring-1
  path_functions: &path partrace report --only path --json
  path_lines: *path
  path_segments: *path
  measures: &comparison partrace report --compare partrace/app-1 --json partrace/app-2
  ratios: *comparison
  changes: *comparison
  members: &topology partrace report --only topology --spec spec.yaml --json partrace/ring-1
  courses: *topology
  proposal: partrace report --only next --json

cause:
  "*": partrace report --only waits

table:
  "*": partrace sql 'SELECT * FROM {name} LIMIT 5'

column:
  "*": partrace sql 'SELECT {name} FROM {parent} LIMIT 5'

facts:
  "*": |
    echo 'rows: {query: "SELECT count(*) AS n FROM {name}", finding: "{name} has {n} rows"}' > rules.yaml
    partrace advise --rules rules.yaml

fact:
  "*": |
    echo 'value: {query: "SELECT {name} FROM {parent}", finding: "It is {{name}}"}' > rules.yaml
    partrace advise --rules rules.yaml

event:
  "*": partrace dump --kinds {name}
