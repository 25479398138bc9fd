-- Rebuilt from https://github.com/formancehq/ledger/pull/1351
-- A page was sorted by a row number, which had to be worked out for every row first.
-- rewrite
SELECT id, body FROM moves WHERE book = $1 ORDER BY id DESC LIMIT 16;
