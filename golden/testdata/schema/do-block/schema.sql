CREATE TABLE t (id int);
DO $$ BEGIN ALTER TABLE t ADD c int; CREATE INDEX t_c ON t (c); EXCEPTION WHEN duplicate_column THEN NULL; END $$;
