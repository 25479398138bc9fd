-- name: Purge
DELETE FROM truck_readings WHERE ts < $1;
