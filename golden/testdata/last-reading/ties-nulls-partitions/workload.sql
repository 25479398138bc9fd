SELECT * FROM samples s
WHERE taken_at = (SELECT max(taken_at) FROM samples WHERE site = s.site AND sensor = s.sensor);
