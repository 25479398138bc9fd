CREATE TABLE pin (owner int, raw json, spot point);
