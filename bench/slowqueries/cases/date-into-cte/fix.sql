-- Rebuilt from https://github.com/growthbook/growthbook/pull/182
-- A join bounded each event by its visitor's first sight, and the planner did not carry the experiment's dates over.
-- rewrite
WITH seen AS (SELECT visitor, arm, at FROM sights WHERE trial = $1 AND at >= $2),
  bought AS (SELECT visitor, at, cents FROM orders WHERE at >= $2)
SELECT s.arm, sum(b.cents) FROM seen s JOIN bought b ON b.visitor = s.visitor AND b.at >= s.at GROUP BY 1;
