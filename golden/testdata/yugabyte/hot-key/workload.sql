-- calls: 500000
INSERT INTO events (kind) VALUES ($1);
