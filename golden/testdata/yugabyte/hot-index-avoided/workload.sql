-- calls: 500000
INSERT INTO visits (id, page) VALUES ($1, $2);

-- name: Since
SELECT count(*) FROM visits WHERE at >= $1;
