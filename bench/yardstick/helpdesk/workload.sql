-- name: AccountBySubdomain
-- calls: 200000
-- args: 'team7'
SELECT id, plan FROM accounts WHERE subdomain = $1;

-- name: Authenticate
-- calls: 100000
-- args: 'c4ca4238a0b923820dcc509a6f75849b'
SELECT id, account_id FROM api_keys WHERE digest = $1;

-- name: SignIn
-- calls: 8000
-- args: 2, 'person5001@example.test'
SELECT id, full_name FROM people WHERE account_id = $1 AND lower(email) = $2 AND removed_at IS NULL;

-- name: Agents
-- calls: 6000
-- args: 1
SELECT id, full_name FROM people WHERE account_id = $1 AND is_agent ORDER BY full_name;

-- name: TicketByNumber
-- calls: 60000
-- args: 1, 5000
-- args: 300, 77
SELECT * FROM tickets WHERE account_id = $1 AND number = $2;

-- name: Inbox
-- calls: 40000
-- args: 1, NULL
-- args: 1, 3
-- args: 200, NULL
SELECT t.id, t.subject, t.state, p.full_name FROM tickets t JOIN people p ON p.id = t.requester_id
WHERE t.account_id = $1 AND ($2::smallint IS NULL OR t.priority = $2) ORDER BY t.opened_at DESC, t.id DESC LIMIT 25;

-- name: InboxNextPage
-- calls: 8000
-- args: 1, '2025-09-01', 170000
SELECT id, subject, state FROM tickets WHERE account_id = $1 AND (opened_at, id) < ($2, $3)
ORDER BY opened_at DESC, id DESC LIMIT 25;

-- name: MyQueue
-- calls: 30000
-- args: 1, 2000
-- args: 40, 3039
SELECT id, subject, priority FROM tickets WHERE account_id = $1 AND assignee_id = $2 AND state IN ('new', 'open')
ORDER BY priority DESC, opened_at LIMIT 50;

-- name: Unassigned
-- calls: 10000
-- args: 1
-- args: 90
SELECT count(*) FROM tickets WHERE account_id = $1 AND assignee_id IS NULL AND state = 'new';

-- name: CountByState
-- calls: 5000
-- args: 1
-- args: 150
SELECT state, count(*) FROM tickets WHERE account_id = $1 GROUP BY state;

-- name: Involving
-- calls: 2000
-- args: 1, 15000
-- args: 1, 2000
SELECT id, subject FROM tickets WHERE account_id = $1 AND (requester_id = $2 OR assignee_id = $2) ORDER BY opened_at DESC LIMIT 20;

-- name: SearchSubject
-- calls: 3000
-- args: 1, 'abc1'
-- args: 400, 'abc'
SELECT id, subject FROM tickets WHERE account_id = $1 AND subject ILIKE '%' || $2 || '%' ORDER BY opened_at DESC LIMIT 20;

-- name: ByLabel
-- calls: 2000
-- args: 1, '{label77}'
-- args: 400, '{label0}'
SELECT id, subject FROM tickets WHERE account_id = $1 AND labels @> $2;

-- name: Thread
-- calls: 60000
-- args: 390000
SELECT r.body, r.sent_at, p.full_name FROM replies r JOIN people p ON p.id = r.author_id
WHERE r.ticket_id = $1 AND NOT r.private ORDER BY r.sent_at;

-- name: LastReplies
-- calls: 10000
-- args: 1
SELECT t.id, last.sent_at FROM (SELECT id FROM tickets WHERE account_id = $1 ORDER BY opened_at DESC LIMIT 5) t
LEFT JOIN LATERAL (SELECT sent_at FROM replies r WHERE r.ticket_id = t.id ORDER BY sent_at DESC LIMIT 1) last ON true;

-- name: Watching
-- calls: 4000
-- args: 2000
-- args: 3039
SELECT t.id, t.subject FROM watchers w JOIN tickets t ON t.id = w.ticket_id WHERE w.person_id = $1 AND t.state <> 'closed';

-- name: TimeSpent
-- calls: 300
-- args: 1, '2026-03-01', '2026-04-01'
-- args: 120, '2026-01-01', '2026-04-01'
SELECT author_id, sum(minutes) FROM replies WHERE account_id = $1 AND sent_at >= $2 AND sent_at < $3 GROUP BY author_id;

-- name: Overdue
-- calls: 1400
-- args: '2026-07-02'
SELECT id, account_id FROM tickets WHERE due_at < $1 AND state IN ('new', 'open') ORDER BY due_at LIMIT 200;

-- name: DueDeliveries
-- calls: 80000
SELECT id, payload FROM deliveries WHERE delivered_at IS NULL AND next_try_at <= now() ORDER BY next_try_at LIMIT 10 FOR UPDATE SKIP LOCKED;

-- name: Seats
-- calls: 30
SELECT a.plan, count(*) FROM accounts a JOIN people p ON p.account_id = a.id WHERE p.is_agent GROUP BY a.plan;

-- name: OpenTicket
-- calls: 10000
-- args: 1, 900001, 15000, 'printer on fire'
INSERT INTO tickets (account_id, number, requester_id, subject) VALUES ($1, $2, $3, $4);

-- name: Reply
-- calls: 25000
-- args: 1, 390000, 2000, 'on it'
INSERT INTO replies (account_id, ticket_id, author_id, body) VALUES ($1, $2, $3, $4);

-- name: Touch
-- calls: 50000
-- args: 390000
UPDATE tickets SET touched_at = now() WHERE id = $1;

-- name: SetState
-- calls: 20000
-- args: 390000, 'solved'
UPDATE tickets SET state = $2, touched_at = now() WHERE id = $1;

-- name: KeyUsed
-- calls: 100000
-- args: 1
UPDATE api_keys SET last_used_at = now() WHERE id = $1;

-- name: Delivered
-- calls: 50000
-- args: 299500
UPDATE deliveries SET delivered_at = now() WHERE id = $1;

-- name: DeleteTicket
-- calls: 50
-- args: 1234
DELETE FROM tickets WHERE id = $1;
