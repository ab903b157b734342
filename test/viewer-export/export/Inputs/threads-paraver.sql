select call.value, line.label, count(*) from event call join event line using (task, thread, time)
  where call.type = 61000000 and call.value and line.type = 80000001 group by 1, 2;
select tag, count(*) from message group by tag;
select label, count(*) from event where type = 60000020 and value group by label;
