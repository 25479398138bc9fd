SELECT count(*) FROM pg_stat_activity WHERE pid = $1 AND datname = current_database();
SELECT * FROM pg_search_documents WHERE owner_id = $1;
