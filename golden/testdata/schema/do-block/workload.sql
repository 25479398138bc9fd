-- The column and its index are both known.
SELECT id FROM t WHERE c = $1;
