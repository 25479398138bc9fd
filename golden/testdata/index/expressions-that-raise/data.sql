INSERT INTO chores (extras, details, origin)
SELECT json_build_object('receipts', json_build_array(g)), jsonb_build_object('order', g, 'due', '2026-01-01'),
  inet '10.0.0.0' + g
FROM generate_series(1, 200) g;
