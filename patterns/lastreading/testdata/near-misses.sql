-- One entity, or a few that the caller names: an index serves these.
SELECT * FROM readings WHERE truck_id = $1 ORDER BY ts DESC LIMIT 1;
SELECT max(ts) FROM readings WHERE truck_id = $1;
SELECT DISTINCT ON (truck_id) * FROM readings WHERE truck_id = $1 ORDER BY truck_id, ts DESC;
SELECT truck_id, max(ts) FROM readings WHERE truck_id = ANY ($1) GROUP BY truck_id;
SELECT DISTINCT ON (t.id) r.ts FROM trucks t JOIN readings r ON r.truck_id = t.id WHERE t.id = $1 ORDER BY t.id, r.ts DESC;
SELECT r.* FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r WHERE t.id = 7;
SELECT r.* FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r ORDER BY t.id LIMIT 20;
SELECT r.* FROM unnest($1::int[]) n, LATERAL (SELECT ts FROM readings WHERE truck_id = n ORDER BY ts DESC LIMIT 1) r;
SELECT * FROM readings r WHERE truck_id = $1 AND ts = (SELECT max(ts) FROM readings WHERE truck_id = r.truck_id);
SELECT * FROM readings r WHERE id = $1 AND NOT EXISTS (SELECT FROM readings n WHERE n.truck_id = r.truck_id AND n.ts > r.ts);

-- A filter changes which row is the latest.
SELECT DISTINCT ON (truck_id) * FROM readings WHERE milage > 100 ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) * FROM readings WHERE ts < $1 ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) * FROM readings WHERE random() < 0.5 ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) r.* FROM readings r JOIN trucks t ON t.fleet = r.milage ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) r.* FROM readings r, generate_series(1, r.milage) ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) generate_series(1, milage) FROM readings ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) * FROM readings TABLESAMPLE SYSTEM (1) ORDER BY truck_id, ts DESC;
SELECT truck_id, max(ts) FROM readings WHERE milage IS NOT NULL GROUP BY truck_id;
SELECT truck_id, max(ts) FILTER (WHERE milage > 0) FROM readings GROUP BY truck_id;
SELECT r.* FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id AND milage > 0 ORDER BY ts DESC LIMIT 1) r;
SELECT * FROM readings r WHERE ts = (SELECT max(ts) FROM readings WHERE truck_id = r.truck_id AND ts <= $1);
SELECT * FROM readings r WHERE NOT EXISTS (SELECT FROM readings n WHERE n.truck_id = r.truck_id AND n.ts > r.ts AND n.milage > 0);
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings WHERE milage > 0) x WHERE rn = 1;

-- Other rows than the latest count.
SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, ts;
SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, milage DESC, ts DESC;
SELECT DISTINCT ON (truck_id, ts::date) * FROM readings ORDER BY truck_id, ts::date, ts DESC;
SELECT DISTINCT ON (truck_id) ts, count(*) OVER (PARTITION BY truck_id) FROM readings ORDER BY truck_id, ts DESC;
SELECT truck_id, max(ts), count(*) FROM readings GROUP BY truck_id;
SELECT truck_id, max(ts) FROM readings GROUP BY truck_id HAVING count(*) > 5;
SELECT truck_id, max(ts), max(milage) FROM readings GROUP BY truck_id;
SELECT truck_id, max(ts), median(milage) FROM readings GROUP BY truck_id;
SELECT truck_id, max(ts), JSON_ARRAYAGG(milage) FROM readings GROUP BY truck_id;
SELECT truck_id, max(ts), grouping(truck_id) FROM readings GROUP BY truck_id;
SELECT r.* FROM trucks t, LATERAL (SELECT digits(milage) FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r;
SELECT truck_id, min(ts) FROM readings GROUP BY truck_id;
SELECT truck_id, max(milage) FROM readings GROUP BY truck_id;
SELECT t.fleet, max(r.ts), sum(t.id) FROM trucks t JOIN readings r ON r.truck_id = t.id GROUP BY t.fleet;
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings) x WHERE rn <= 2;
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings) x WHERE rn = $1;
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings) x WHERE rn = 1 OR milage = 0;
SELECT * FROM (SELECT row_number() OVER w rn, lead(ts) OVER w FROM readings WINDOW w AS (PARTITION BY truck_id ORDER BY ts DESC)) x WHERE rn = 1;
WITH x AS (SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings)
SELECT * FROM x a JOIN x b ON b.truck_id = a.truck_id AND b.rn = 2 WHERE a.rn = 1;
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings) x LEFT JOIN trucks t ON t.id = x.truck_id AND rn = 1;
SELECT r.* FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 2) r;
SELECT r.* FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1 OFFSET 1) r;
SELECT * FROM readings r WHERE ts < (SELECT max(ts) FROM readings WHERE truck_id = r.truck_id);
SELECT * FROM readings r WHERE EXISTS (SELECT FROM readings n WHERE n.truck_id = r.truck_id AND n.ts > r.ts);
SELECT * FROM readings r WHERE NOT EXISTS (SELECT FROM readings n WHERE n.truck_id = r.truck_id AND n.ts < r.ts);
SELECT * FROM readings r WHERE NOT EXISTS (SELECT FROM readings n WHERE n.truck_id = r.milage AND n.ts > r.ts);
SELECT r.* FROM readings r LEFT JOIN readings n ON n.truck_id = r.truck_id AND n.ts > r.ts WHERE n.milage IS NULL;
SELECT DISTINCT truck_id FROM readings;
WITH RECURSIVE l AS (
  (SELECT truck_id, ts FROM readings ORDER BY truck_id, ts DESC LIMIT 1)
  UNION ALL SELECT n.* FROM l, LATERAL (SELECT truck_id, ts FROM readings WHERE truck_id > l.truck_id + 1 ORDER BY truck_id, ts DESC LIMIT 1) n)
SELECT * FROM l;

-- A view cannot stand in for the table.
SELECT DISTINCT ON (truck_id) ctid FROM readings ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) to_jsonb(r) FROM readings r ORDER BY truck_id, ts DESC;
SELECT r.* FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1 FOR UPDATE) r;
DELETE FROM readings WHERE (truck_id, ts) NOT IN (SELECT truck_id, max(ts) FROM readings GROUP BY truck_id);
-- schemagen:ignore last-reading
SELECT truck_id, max(ts) FROM readings GROUP BY truck_id;
