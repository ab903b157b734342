create view call as select slice.*, pid, extract_arg(slice.arg_set_id, 'args.line') line,
  coalesce(extract_arg(slice.arg_set_id, 'args.sent_bytes'), extract_arg(slice.arg_set_id, 'args.received_bytes')) bytes
  from slice join thread_track on thread_track.id = track_id join thread using (utid) join process using (upid);
select 'arrows', count(*) from flow;
select send.pid, send.name, send.line, wait.pid, wait.name, wait.line, count(*), sum(send.bytes)
  from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
  join call send on send.id = a.parent_id join call wait on wait.id = b.parent_id
  where send.bytes = wait.bytes group by 1, 2, 3, 4, 5, 6;
select name, extract_arg(arg_set_id, 'args.root'), count(*) from slice where category = 'mpi_collective'
  group by 1, 2;
