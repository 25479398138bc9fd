-- name: MyNotes
SELECT * FROM notes ORDER BY written_at DESC LIMIT 20;

-- Supabase owns this table, so it gets no index.
SELECT name FROM storage.objects WHERE owner_id = $1;
