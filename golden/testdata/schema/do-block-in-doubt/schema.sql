CREATE TABLE t (id int, a int, b int);
CREATE INDEX t_a ON t (a);
CREATE INDEX t_a_b ON t (a, b);
DO $$ BEGIN
  IF EXISTS (SELECT FROM t WHERE b IS NULL) THEN
    DROP INDEX t_a_b;
  END IF;
END $$;
