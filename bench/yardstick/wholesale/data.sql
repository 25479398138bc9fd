-- Deterministic and uniform. Dates do not follow the row order, which is the hard case for an index.
SELECT setseed(0.61);
SET session_replication_role = replica;

INSERT INTO territories SELECT g, 'Territory ' || g, 'Zone ' || g % 5 FROM generate_series(1, 25) g;
INSERT INTO vendors SELECT g, 1 + (24 * random())::int, 'Vendor ' || g, 10000 * random() FROM generate_series(1, 2000) g;
INSERT INTO buyers
SELECT g, 1 + (24 * random())::int, 'Buyer ' || g, (ARRAY['retail', 'catering', 'industry', 'public', 'export'])[1 + g % 5],
       11000 * random() - 1000, repeat(md5(g::text), 2)
FROM generate_series(1, 30000) g;
INSERT INTO articles
SELECT g, md5(g::text), 'Brand ' || (24 * random())::int, 'Family ' || (149 * random())::int, 'Pack ' || (39 * random())::int, 1 + (49 * random())::int
FROM generate_series(1, 40000) g;
INSERT INTO offers SELECT a, 1 + (a + 500 * n) % 2000, (9999 * random())::int, 1000 * random() FROM generate_series(1, 40000) a, generate_series(0, 3) n;
INSERT INTO sales
SELECT g, 1 + (19999 * random())::int, CASE WHEN random() < 0.5 THEN 'F' ELSE 'O' END,
       (ARRAY['urgent', 'high', 'medium', 'low', 'none'])[1 + g % 5], 400000 * random(), date '2020-01-01' + (2400 * random())::int, md5(g::text)
FROM generate_series(1, 300000) g;
INSERT INTO sale_lines
SELECT id, n, article, 1 + (article + 500 * (3 * random())::int) % 2000, 1 + (49 * random())::int, 90000 * random(), 0.1 * random(), random() < 0.25,
       (ARRAY['air', 'rail', 'road', 'sea', 'post', 'courier', 'pickup'])[1 + (6 * random())::int],
       sold_on + 30 + (60 * random())::int, sold_on + delay, sold_on + delay + 1 + (29 * random())::int, md5((id + n)::text)
FROM (SELECT id, sold_on, n, 1 + (39999 * random())::int AS article, 1 + (120 * random())::int AS delay
      FROM sales, generate_series(1, 4) n ORDER BY id, n) l;

RESET session_replication_role;
VACUUM ANALYZE;
