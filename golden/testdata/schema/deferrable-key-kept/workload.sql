-- An index built to replace the key could not be deferred while it waited, so the key stays.
SELECT v FROM r WHERE k = $1 ORDER BY at DESC LIMIT 10;
