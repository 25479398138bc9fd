-- Deterministic and skewed: low account ids are the large ones. Person p belongs to account 1 + p % 1000.
SELECT setseed(0.17);
SET session_replication_role = replica;

INSERT INTO accounts SELECT g, 'team' || g, (ARRAY['free', 'team', 'business'])[1 + g % 3] FROM generate_series(1, 1000) g;
INSERT INTO people
SELECT g, 1 + g % 1000, 'Person' || g || '@example.test', 'Person ' || left(md5(g::text), 8), g <= 10000,
       CASE WHEN random() < 0.02 THEN timestamptz '2026-03-01 00:00+00' END
FROM generate_series(1, 150000) g;
INSERT INTO tickets
SELECT g, account, g, 10000 + 1000 * (1 + (138 * random())::int) + account - 1,
       CASE WHEN random() < 0.9 THEN 1000 * (1 + (8 * random())::int) + account - 1 END,
       (CASE WHEN g > 380000 THEN (ARRAY['new', 'open', 'waiting', 'solved'])[1 + (3 * random())::int]
             WHEN random() < 0.1 THEN 'solved' ELSE 'closed' END)::ticket_state,
       1 + (3 * random())::int, left(md5(g::text), 10) || ' ' || left(md5((-g)::text), 14),
       ARRAY['label' || (400 * random())::int, 'label' || (400 * random() ^ 3)::int],
       CASE WHEN g > 390000 THEN timestamptz '2026-07-01 00:00+00' + random() * interval '30 days' END,
       timestamptz '2025-01-01 00:00+00' + g * interval '2 minutes',
       timestamptz '2025-01-01 00:00+00' + g * interval '2 minutes' + random() * interval '5 days'
FROM (SELECT g, 1 + (999 * random() ^ 3)::int AS account FROM generate_series(1, 400000) g) t;
INSERT INTO replies
SELECT (t.id - 1) * 2 + n, t.account_id, t.id, CASE WHEN n = 1 THEN t.requester_id ELSE coalesce(t.assignee_id, t.requester_id) END,
       random() < 0.2, (30 * random())::int, repeat(md5(t.id::text), 4), t.opened_at + n * interval '3 hours'
FROM tickets t, generate_series(1, 2) n ORDER BY 1;
INSERT INTO watchers SELECT id, assignee_id FROM tickets WHERE assignee_id IS NOT NULL AND id % 2 = 0;
INSERT INTO api_keys SELECT g, 1 + g % 1000, md5(g::text), NULL FROM generate_series(1, 50000) g;
INSERT INTO deliveries
SELECT g, 1 + (999 * random() ^ 3)::int, jsonb_build_object('ticket', g, 'event', 'updated'),
       timestamptz '2026-01-01 00:00+00' + g * interval '1 minute',
       CASE WHEN g < 299000 THEN timestamptz '2026-01-01 00:01+00' + g * interval '1 minute' END
FROM generate_series(1, 300000) g;

RESET session_replication_role;
SELECT setval(pg_get_serial_sequence(t, 'id'), 2000000) FROM unnest(ARRAY['people', 'tickets', 'replies', 'deliveries']) t;
VACUUM ANALYZE;
