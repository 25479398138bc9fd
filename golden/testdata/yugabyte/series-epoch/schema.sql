CREATE TABLE ticks (symbol text, at_ms bigint, price float8, PRIMARY KEY (at_ms ASC, symbol));
