select name, extract_arg(arg_set_id, 'args.line') line, count(*), count(distinct track_id) > 1 and name != 'task'
  from slice where category = 'openmp' group by line, name order by line;
select origin.name, target.name, around.name, count(*) from flow
  join slice origin on origin.id = slice_out join slice target on target.id = slice_in
  join slice around on around.id = target.parent_id
  where origin.category in ('fork', 'task') group by 1, 2, 3;
select 'unfinished', count(*) from slice where extract_arg(arg_set_id, 'args.unfinished') and category != 'function';
select 'holds', count(*) from slice
  where category = 'hold' and ts in (select ts + dur from slice where name = 'omp_critical');
select 'barriers', count(*) from slice where category in ('omp_barrier', 'omp_join')
  and extract_arg(arg_set_id, 'args.result') is null;
