INSERT INTO "Crm $$"."Con'tacts; %s"
SELECT id, id || '@example.test', ARRAY(SELECT 't' || n FROM generate_series(1, 6) AS n WHERE id % n = 0)
FROM generate_series(-1500, 3000) AS id;
