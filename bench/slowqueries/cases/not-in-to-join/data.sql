INSERT INTO drills (track, slug, touched)
SELECT 't' || g % 30, 's' || g / 600, '2026-01-01' FROM generate_series(1, 50000) g;
INSERT INTO looks (drill_id, viewer, at)
SELECT g, k * 7 + g % 7, '2026-01-02' FROM generate_series(1, 50000) g, generate_series(0, 3) k;
