-- Rebuilt from https://github.com/near/near-explorer/pull/1125
-- A subquery listed all the rows of an account, for a page within a short time.
-- rewrite
SELECT d.code, d.at, d.signer FROM deals d JOIN slips s ON s.deal = d.code
WHERE d.at < $3 AND (s.payer = $1 OR s.payee = $2) ORDER BY d.at DESC LIMIT 10;
