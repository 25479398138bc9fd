INSERT INTO sweeps (watch_id, state, ended, log)
SELECT g % 300, 'done', now() - g * interval '10 s', repeat('l', 100) FROM generate_series(1, 80000) g;
