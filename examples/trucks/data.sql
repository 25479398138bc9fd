-- 500 trucks with 400 daily readings each. One truck in fifty fell silent a week ago.
INSERT INTO trucks SELECT n, 'T-' || n FROM generate_series(1, 500) n;

INSERT INTO truck_readings
SELECT truck, now() - day * interval '1 day' - truck * interval '1 minute', (400 - day) * 300 + truck,
       CASE WHEN (truck + day) % 10 = 0 THEN (truck * 7 + day) % 97 END
FROM generate_series(399, 0, -1) day, generate_series(1, 500) truck
WHERE truck % 50 <> 0 OR day > 7;
