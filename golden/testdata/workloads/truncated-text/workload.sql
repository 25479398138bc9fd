select id from readings where device_id = 7 and email in ('a','b
select id from readings where email = 'c';
