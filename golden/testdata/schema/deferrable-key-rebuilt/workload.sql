-- The rebuilt key is still DEFERRABLE.
SELECT v FROM r WHERE k = $1 ORDER BY at DESC LIMIT 10;
