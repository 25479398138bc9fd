-- calls: 500000
INSERT INTO visits (id, page) VALUES ($1, $2);

-- name: Newest
SELECT id, at, page FROM visits ORDER BY at DESC LIMIT 10;

-- name: ByTicket
SELECT id FROM visits WHERE ticket = $1;
