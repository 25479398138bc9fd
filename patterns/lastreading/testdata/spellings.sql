-- Each query reads latest rows by (truck_id, ts). Tied rows differ only in id.
SELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM readings ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, ts DESC, id;
SELECT DISTINCT ON (1) truck_id AS truck, ts AS at FROM readings r ORDER BY truck DESC, 2 DESC NULLS LAST;
SELECT DISTINCT ON (public.readings.truck_id) public.readings.ts FROM public.readings ORDER BY public.readings.truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) truck_id, ts FROM readings WHERE ts IS NOT NULL AND ts > '2026-02-22' ORDER BY truck_id, ts DESC;
SELECT DISTINCT ON (truck_id) truck_id, ts FROM readings WHERE truck_id > 7 ORDER BY truck_id, ts DESC LIMIT 5;
SELECT DISTINCT ON (t.id) t.name, r.ts FROM trucks t LEFT JOIN readings r ON r.truck_id = t.id WHERE t.fleet = 1 ORDER BY t.id, r.ts DESC;
SELECT DISTINCT ON (truck_id) name, ts FROM (SELECT id AS truck_id, name FROM trucks) t JOIN readings USING (truck_id) ORDER BY truck_id, ts DESC;
SELECT * FROM (SELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM readings ORDER BY truck_id, ts DESC) l WHERE milage > 51;

SELECT truck_id, max(ts) FROM readings GROUP BY truck_id;
SELECT truck_id, max(ts)::date FROM readings GROUP BY 1 HAVING max(ts) < '2026-02-23' ORDER BY max(ts), 1;
SELECT truck_id, to_char(max(ts), 'Dy') AS ts FROM readings GROUP BY truck_id ORDER BY max(ts), 1 LIMIT 6;
SELECT truck_id, (SELECT max(r.ts)), date_bin('1 day', max(ts), '2020-01-01') FROM readings r GROUP BY truck_id;
SELECT t.id, t.name, max(r.ts) AS seen FROM trucks t LEFT JOIN readings r ON r.truck_id = t.id GROUP BY t.id;
SELECT t.fleet, max(r.ts) FROM trucks t, readings r WHERE r.truck_id = t.id GROUP BY t.fleet;
SELECT r.* FROM readings r JOIN (SELECT truck_id, max(ts) AS ts FROM readings GROUP BY truck_id) m ON m.truck_id = r.truck_id AND m.ts = r.ts;
SELECT * FROM readings JOIN (SELECT truck_id, max(ts) AS ts FROM readings GROUP BY truck_id) m USING (truck_id, ts);
WITH m (truck, seen) AS (SELECT truck_id, max(ts) FROM readings GROUP BY truck_id) SELECT r.id FROM m, readings r WHERE (r.truck_id, r.ts) = (truck, seen);
SELECT r.id, m.max FROM readings r LEFT JOIN (SELECT truck_id, max(ts) FROM readings GROUP BY truck_id) m ON m.truck_id = r.truck_id AND m.max = r.ts;
SELECT * FROM readings WHERE (truck_id, ts) IN (SELECT truck_id, max(ts) FROM readings GROUP BY truck_id);
SELECT * FROM readings WHERE ts IN (SELECT max(ts) FROM readings GROUP BY truck_id);

SELECT truck_id, ts, rn FROM (SELECT truck_id, ts, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) rn FROM readings) x WHERE rn = 1;
WITH x AS (SELECT *, row_number() OVER w FROM readings WINDOW w AS (PARTITION BY truck_id ORDER BY ts DESC, id DESC)) SELECT * FROM x WHERE 1 = row_number;
SELECT * FROM (SELECT r.*, rank() OVER (PARTITION BY truck_id ORDER BY ts DESC NULLS LAST) AS place FROM readings r) x WHERE place <= 1;
SELECT t.name, x.ts FROM trucks t LEFT JOIN (SELECT truck_id, ts, dense_rank() OVER (PARTITION BY truck_id ORDER BY ts DESC) n FROM readings) x ON x.truck_id = t.id AND x.n < 2;

SELECT t.id, r.* FROM trucks t, LATERAL (SELECT ts, milage FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r;
SELECT * FROM trucks t LEFT JOIN LATERAL (SELECT * FROM readings r WHERE t.id = r.truck_id ORDER BY r.ts DESC, r.id DESC FETCH FIRST ROW ONLY) r ON true;
SELECT t.id, r.ts FROM trucks t CROSS JOIN LATERAL (SELECT ts FROM readings WHERE truck_id = t.id AND ts IS NOT NULL ORDER BY truck_id, ts DESC LIMIT 1) r ORDER BY r.ts DESC, t.id LIMIT 3;
SELECT t.id, r.* FROM trucks t, LATERAL (SELECT max(ts) FROM readings WHERE truck_id = t.id) r;
SELECT t.id, r.seen FROM trucks t CROSS JOIN LATERAL (SELECT max(ts) AS seen FROM readings WHERE truck_id = t.id) r;
SELECT d.truck_id, r.ts FROM (SELECT DISTINCT truck_id FROM readings) d, LATERAL (SELECT ts FROM readings WHERE truck_id = d.truck_id ORDER BY ts DESC LIMIT 1) r;
SELECT n, r.ts FROM generate_series(1, 30) n, LATERAL (SELECT ts FROM readings WHERE truck_id = n ORDER BY ts DESC LIMIT 1) r;
SELECT *, (SELECT max(ts) FROM readings WHERE truck_id = t.id), (SELECT milage FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1)::text FROM trucks t;
SELECT (SELECT milage + 1 FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1), (SELECT ARRAY[milage] FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1)[1] FROM trucks t;
SELECT name FROM trucks WHERE (SELECT max(ts) FROM readings WHERE truck_id = trucks.id) < '2026-02-23';

SELECT * FROM readings r WHERE ts = (SELECT max(ts) FROM readings WHERE truck_id = r.truck_id);
SELECT * FROM readings r WHERE milage > 51 AND ts IN (SELECT max(n.ts) FROM readings n WHERE n.truck_id = r.truck_id);
SELECT t.name, r.id FROM trucks t LEFT JOIN readings r ON r.truck_id = t.id AND r.ts = (SELECT max(ts) FROM readings WHERE truck_id = t.id);
SELECT r.id FROM readings r WHERE r.ts = (SELECT ts FROM readings n WHERE n.truck_id = r.truck_id ORDER BY ts DESC NULLS LAST LIMIT 1);

SELECT * FROM readings r WHERE NOT EXISTS (SELECT 1 FROM readings n WHERE n.truck_id = r.truck_id AND n.ts > r.ts);
SELECT r.id FROM readings r JOIN trucks t ON t.id = r.truck_id WHERE milage <> 52 AND NOT EXISTS (SELECT * FROM readings n WHERE n.truck_id = t.id AND r.ts < n.ts);
SELECT r.id FROM readings r WHERE NOT EXISTS (SELECT FROM readings n WHERE n.truck_id = r.truck_id AND (n.ts, n.id) > (r.ts, r.id));
SELECT r.id FROM readings r WHERE NOT EXISTS (SELECT FROM readings n WHERE n.truck_id = r.truck_id AND (n.ts > r.ts OR n.ts = r.ts AND n.id > r.id));
SELECT r.* FROM readings r LEFT JOIN readings n ON n.truck_id = r.truck_id AND n.ts > r.ts WHERE n.truck_id IS NULL;

WITH RECURSIVE l AS (
  (SELECT truck_id, ts, milage FROM readings ORDER BY truck_id, ts DESC LIMIT 1)
  UNION ALL SELECT n.* FROM l, LATERAL (SELECT truck_id, ts, milage FROM readings WHERE truck_id > l.truck_id ORDER BY truck_id, ts DESC LIMIT 1) n)
SELECT * FROM l;
WITH RECURSIVE l (truck, at) AS (
  (SELECT truck_id, ts FROM readings WHERE truck_id IS NOT NULL ORDER BY truck_id DESC, ts DESC LIMIT 1)
  UNION ALL SELECT n.truck_id, n.ts FROM l p CROSS JOIN LATERAL (SELECT r.truck_id, r.ts FROM readings r WHERE r.truck_id < p.truck ORDER BY r.truck_id DESC, r.ts DESC LIMIT 1) n)
SELECT * FROM l;
WITH RECURSIVE e AS (
  SELECT min(truck_id) AS truck FROM readings
  UNION ALL SELECT (SELECT min(truck_id) FROM readings WHERE truck_id > e.truck) FROM e WHERE e.truck IS NOT NULL)
SELECT truck, (SELECT max(ts) FROM readings WHERE truck_id = e.truck) FROM e;
WITH RECURSIVE e AS (
  (SELECT truck_id FROM readings ORDER BY 1 LIMIT 1)
  UNION ALL SELECT (SELECT r.truck_id FROM readings r WHERE r.truck_id > e.truck_id ORDER BY 1 LIMIT 1) FROM e WHERE truck_id IS NOT NULL)
SELECT e.truck_id, r.ts FROM e LEFT JOIN LATERAL (SELECT ts FROM readings WHERE truck_id = e.truck_id ORDER BY ts DESC LIMIT 1) r ON true;
