INSERT INTO batches (plant, recipe, slot, last_try) SELECT g % 2, 'r' || g % 3, g, g FROM generate_series(1, 80000) g;
INSERT INTO tries (batch_id, site, flags, input)
SELECT g, 0, CASE WHEN g > 79988 THEN 0 ELSE 6 END, repeat('i', 100) FROM generate_series(1, 80000) g;
