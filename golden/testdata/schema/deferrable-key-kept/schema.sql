CREATE TABLE r (at timestamptz, k int, v int, CONSTRAINT r_u PRIMARY KEY (at, k) DEFERRABLE);
