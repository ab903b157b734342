select sender, receiver, tag, count(*), sum(bytes) from message group by 1, 2, 3;
select type, value, label, state, count(*) from event join state using (task, thread)
  where type between 50000001 and 50000005 and value and time = begin group by 1, 2, 3, 4;
select 'root', task, tasks from event root join event used using (task, thread, time)
  join communicator on id = used.value where root.type = 50100003 and used.type = 50100004;
select 'world', tasks from communicator where id = 1;
