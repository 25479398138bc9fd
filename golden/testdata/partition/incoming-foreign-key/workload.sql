DELETE FROM p WHERE at < now() - interval '1 year';
