SELECT qty FROM far_stock WHERE sku = $1;
SELECT id FROM pick WHERE picker = $1;
