-- c is still an integer, so it can be included.
SELECT c FROM t WHERE k = $1;
