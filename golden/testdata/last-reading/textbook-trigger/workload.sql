SELECT * FROM last_reading;
