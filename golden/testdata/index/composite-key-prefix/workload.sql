SELECT pos FROM slot WHERE shelf_id = $1;
DELETE FROM shelf WHERE id = $1;
SELECT shelf_id FROM slot WHERE pos = $1;
