INSERT INTO cells
SELECT sha224((g % 60)::text::bytea), CASE WHEN g <= 600 THEN 'books' ELSE 'b' || g % 37 END::bytea,
  sha224(g::text::bytea), 'x'
FROM generate_series(1, 80000) g;
