// sql and the SQLite export: values, filters, and what a query may not do.
// RUN: cp %s "it's é"$'\xff'.c && %pclang -O2 it*.c -o app && ./app

// RUN: line=$(grep -n '^__attr.*void step' %s | cut -d: -f1)
// RUN: partrace sql --json "SELECT name, count, line, self <= total AND minimum <= maximum AS sane \
// RUN:   FROM functions WHERE name = 'step'" | %holds "j == [dict(name='step', count=3, line=$line, sane=1)]"
// RUN: partrace sql --json partrace/latest "SELECT DISTINCT caller, depth, substr(file, -9) AS file FROM calls WHERE name = 'step'" \
// RUN:   | %holds 'j == [dict(caller="phase", depth=2, file="it\x27s é\ufffd.c")]'
// RUN: partrace sql --json "SELECT (SELECT count(*) FROM locks WHERE wait >= 0) AS holds, \
// RUN:   (SELECT sum(value) FROM counters WHERE name = 'load') AS load, (SELECT name FROM marks) AS mark, \
// RUN:   (SELECT name FROM threads) AS thread" \
// RUN:   | %holds 'j == [dict(holds=3, load=4.5, mark="x\x27); DROP TABLE calls", thread="thread 0: boss")]'
// RUN: partrace sql --json 'SELECT 1 AS a, 0.5 AS a, NULL AS b, 1e999 AS c FROM threads;' \
// RUN:   | %holds 'j == [{"a": 1, "a:1": 0.5, "b": None, "c": None}]'
// RUN: partrace sql --json 'SELECT * FROM messages' | %holds 'j == []'

// An event of a row is one of dump's.
// RUN: event=$(partrace sql "SELECT event FROM locks LIMIT 1" | tail -1)
// RUN: partrace dump | grep "$event .*pthread_mutex_lock"

// The file has the same rows, and takes the filters.
// RUN: partrace export --format sqlite -o all.db && partrace export --format sqlite -o all.db
// RUN: read_back() { %python -c 'import json, sqlite3, sys; \
// RUN:   print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))' "$@"; }
// RUN: query="SELECT * FROM calls WHERE kind != 'region' ORDER BY event_index"
// RUN: partrace sql --json "$query" | %holds "[list(row.values()) for row in j] == \
// RUN:   __import__('json').loads(r'''$(read_back all.db "$query")''')"
// RUN: second=$(partrace sql "SELECT start FROM calls WHERE name = 'step' ORDER BY start LIMIT 1, 1" | tail -1)
// RUN: partrace export --format sqlite --from ${second// }ns -o late.db
// RUN: read_back late.db "SELECT count FROM functions WHERE name = 'step'" | %holds 'j == [[2]]'
// RUN: partrace export --format sqlite --min-duration 1h -o long.db
// RUN: read_back long.db "SELECT count(*) FROM calls" | %holds 'j == [[0]]'
// RUN: %status 74 partrace export --format sqlite -o - 2>&1 | grep 'needs a regular file'

// RUN: for query in 'DELETE FROM calls' 'DROP TABLE calls' "ATTACH 'new.db' AS new" "VACUUM INTO 'new.db'" \
// RUN:   'PRAGMA writable_schema = 1' 'CREATE TEMP TABLE t (a)' 'BEGIN'; do \
// RUN:   %status 64 partrace sql "$query" 2>&1 | grep 'can only read'; done; test ! -e new.db
// RUN: { %status 64 partrace sql 'SELECT 1; SELECT 2'; %status 64 partrace sql '/* */'; \
// RUN:   %status 64 partrace sql 'SELECT size FROM messages'; %status 64 partrace sql 'SELECT * FROM mail'; \
// RUN:   %status 64 partrace sql partrace/latest; %status 64 partrace sql 'SELEC 1'; \
// RUN:   %status 65 partrace sql nowhere 'SELECT 1'; } 2>&1 | FileCheck %s
// CHECK: one statement, but this holds more
// CHECK: one statement, but this holds none
// CHECK: no such column: size
// CHECK-NEXT: the columns of messages are event, {{.*}} sent_bytes,
// CHECK: no such table: mail; the tables are calls, functions, messages
// CHECK: sql needs a query
// CHECK: near "SELEC": syntax error
// CHECK: nowhere

// The manual names every column.
// RUN: partrace sql --tables --json | %holds 'len(j) > 100' "not [row for row in j if \
// RUN:   '\`' + row['column'] + '\`' not in open('%source/docs/sql.md').read()]"
#include <partrace.h>
#include <pthread.h>

static pthread_mutex_t lock;

__attribute__((noinline)) static void step(int number) {
  pthread_mutex_lock(&lock);
  partrace_counter("load", number + 0.5);
  pthread_mutex_unlock(&lock);
}

int main(void) {
  partrace_thread_name("boss");
  partrace_begin("phase");
  for (int number = 0; number < 3; number++)
    step(number);
  partrace_end();
  partrace_mark("x'); DROP TABLE calls");
}
