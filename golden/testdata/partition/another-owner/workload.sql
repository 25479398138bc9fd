DELETE FROM readings WHERE ts < now() - interval '6 months';
