SELECT count(*) FROM hit WHERE site = $1;
