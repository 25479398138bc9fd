-- name: InStock
SELECT qty FROM pick JOIN stock USING (sku) WHERE id = $1;

-- name: Restock
INSERT INTO stock SELECT sku, 1 FROM pick;
