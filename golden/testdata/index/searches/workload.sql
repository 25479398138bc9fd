SELECT id FROM docs WHERE title ILIKE '%' || $1 || '%';
SELECT id FROM docs WHERE title LIKE 'Intro%';
SELECT id FROM docs WHERE to_tsvector('english', body) @@ plainto_tsquery('english', $1);
SELECT id, title FROM docs WHERE tags && $1;
SELECT id FROM docs WHERE during && $1;
SELECT id FROM docs WHERE url = $1;
