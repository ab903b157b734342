select type, value, label, count(*) from event where type in (60000001, 60000002, 60000006) group by 1, 2;
select type, label, count(*) from event where type in (60000118, 60000123, 60000124) and value group by 1, 2;
select type, count(distinct thread) from event where type in (60000005, 60000022) and value = 1 group by 1;
select tag, count(*) from message where tag >= 77000104 group by tag;
