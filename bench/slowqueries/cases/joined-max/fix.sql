-- Rebuilt from https://github.com/apache/guacamole-client/pull/711
-- The last visit of a few users came from a join of all their visits.
-- rewrite
SELECT p.id, p.login, p.mail,
  (SELECT began FROM visits v WHERE v.person_id = p.id ORDER BY began DESC LIMIT 1) AS last_seen
FROM people p WHERE p.login = ANY ($1::text[]);
