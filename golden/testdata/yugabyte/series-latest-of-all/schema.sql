CREATE TABLE truck_readings (truck_id integer, ts timestamptz, milage integer, PRIMARY KEY (truck_id HASH, ts ASC));
