CREATE TABLE samples (site int NOT NULL, sensor varchar(20), taken_at timestamp, value float8) PARTITION BY RANGE (taken_at);
CREATE TABLE samples_2026 PARTITION OF samples FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');
CREATE TABLE samples_other PARTITION OF samples DEFAULT;
GRANT SELECT ON samples TO analyst;
GRANT INSERT ON samples TO collector;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO intern;
