INSERT INTO accounts SELECT i, i * 10, i % 500 FROM generate_series(1, 5000) i;
VACUUM ANALYZE accounts;
