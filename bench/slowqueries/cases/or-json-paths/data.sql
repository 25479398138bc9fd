INSERT INTO shifts (firm, began, context)
SELECT md5('f')::uuid, '2026-01-01', CASE WHEN g % 2 = 0 THEN jsonb_build_object('chore', 'c' || g / 10)
  ELSE jsonb_build_object('parent', jsonb_build_object('id', 'c' || g / 10)) END
  || jsonb_build_object('log', repeat('l', 400))
FROM generate_series(1, 30000) g;
