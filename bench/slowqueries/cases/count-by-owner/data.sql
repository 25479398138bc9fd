INSERT INTO cards SELECT md5(g::text), 'scheme::' || g, repeat('t', 120), 'BE' FROM generate_series(1, 60000) g;
