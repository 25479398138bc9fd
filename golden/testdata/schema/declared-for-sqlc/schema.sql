CREATE TABLE pg_stat_activity (pid int, xact_start timestamptz);
CREATE TABLE pg_search_documents (id int PRIMARY KEY, owner_id int);
