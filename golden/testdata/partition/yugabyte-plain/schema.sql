CREATE TABLE readings (truck_id int, ts timestamptz, milage int, PRIMARY KEY (truck_id HASH, ts DESC));
