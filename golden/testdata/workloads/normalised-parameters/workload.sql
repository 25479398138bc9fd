select $3 as hit from readings where email = $1 limit $2;
select id from readings where ts > now() - $1;
select id from readings where ts > now() - interval $1;
