-- Rebuilt from https://github.com/blockscout/blockscout/pull/10556
-- Distinct owners were read from all their rows. Each owner has rows in one known book, so the fix reads only those.
-- rewrite
SELECT DISTINCT owner FROM cells WHERE book = 'books' ORDER BY owner LIMIT $1;
