-- name: RecordEvent
-- calls: 100000
INSERT INTO audit_events (account_id, action, detail) VALUES ($1, $2, $3);

-- name: AccountHistory
-- calls: 5000
SELECT action, happened_at FROM audit_events
WHERE account_id = $1 AND happened_at >= $2
ORDER BY happened_at DESC LIMIT 50;

-- name: PurgeEvents
DELETE FROM audit_events WHERE happened_at < now() - interval '13 months';
