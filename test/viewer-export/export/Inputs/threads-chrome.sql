create view item as select *, extract_arg(arg_set_id, 'args.line') line from slice;
select name, line, count(*) from item where name glob 'pthread_*' or name glob 'sem_*' or name = 'work'
  group by 1, 2;
select a.category, a.line, b.line, count(*) from flow join item a on a.id = slice_out
  join item b on b.id = slice_in where a.track_id != b.track_id group by 1, 2, 3;
create view hold as select *, extract_arg(arg_set_id, 'args.line') line from slice
  where category = 'hold' and ts not in (select ts + dur from slice where name = 'ftrylockfile');
select 'holds', line, count(*) from hold group by line;
select 'overlapping holds', count(*)
  from (select ts, lag(ts + dur) over (order by ts) freed from hold) where ts < freed;
select 'transfers from the main thread', count(*) > 0 from item where category = 'transfer' and line = 25
  and extract_arg(arg_set_id, 'args.from_threads') glob '*0*';
