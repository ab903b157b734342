#!/bin/bash
# usage: tables.sh TRACE
# Prints what an import must keep, with times in whole microseconds, which hides the model's shifts of a nanosecond.
set -euo pipefail
show() { partrace sql "$trace" "$1" | tail -n +2; }
trace=$1
show "select 'thread', rank, thread, name, host from threads order by 2, 3"
show "select 'call', rank, thread, name, coalesce(nullif(role, ''), kind), (start + 100) / 1000, (\"end\" + 100) / 1000, site, root
      from calls order by 2, 3, (start + 100) / 1000, name"
show "select 'message', sender, receiver, tag, sent_bytes, send_call, (send_time + 100) / 1000, (post_time + 100) / 1000,
      receive_call, (receive_time + 100) / 1000 from messages order by send_time"
show "select 'counter', rank, coalesce(thread, 'all'), name, (time + 100) / 1000, value, unit from counters
      where name != 'threads' order by 2, time"
show "select 'link', kind, rank, thread, (start + 100) / 1000, to_thread, (\"end\" + 100) / 1000 from links order by start"
show "select 'mark', rank, thread, name, (time + 100) / 1000, value, text from marks order by time"
show "select 'lock', rank, thread, (start + 100) / 1000, (\"end\" + 100) / 1000 from locks order by start"
