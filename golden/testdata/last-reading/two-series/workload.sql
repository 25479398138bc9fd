-- Both need an index of the rows with nulls, and must not give it the same name.
SELECT DISTINCT ON (truck, sensor) * FROM readings ORDER BY truck, sensor, ts DESC NULLS LAST;
SELECT * FROM readings x WHERE NOT EXISTS (SELECT 1 FROM readings y WHERE y.truck = x.truck AND y.ts > x.ts);
