CREATE TABLE log (id int, actor int, at date);
CREATE TABLE log_old () INHERITS (log);
CREATE MATERIALIZED VIEW per_actor AS SELECT actor, count(*) AS entries FROM log GROUP BY actor;
CREATE VIEW recent AS SELECT id, actor AS who FROM log WHERE at > date '2020-01-01';
