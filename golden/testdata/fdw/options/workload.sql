-- name: Fragile
SELECT sku FROM stock WHERE attrs @> 'fragile=>yes';

-- name: Price
-- calls: 90000
SELECT cents FROM prices WHERE sku = $1;

-- name: Dearest
SELECT sku, cents FROM prices ORDER BY cents DESC, sku LIMIT 10;

-- name: Visits
SELECT region FROM visits WHERE visitor = $1;
