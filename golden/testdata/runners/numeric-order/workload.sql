-- Version 9 runs before 10, and the next is 11. The build stands alone, since golang-migrate sends a file whole.
SELECT * FROM t WHERE c = $1;
