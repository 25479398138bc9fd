SELECT f() FROM t WHERE id = $1;
