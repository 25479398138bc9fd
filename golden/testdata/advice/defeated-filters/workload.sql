-- name: OnDay
SELECT id FROM events WHERE date(at) = @day;

-- name: ByText
SELECT at FROM events WHERE id::text = '42';

-- name: Tagged
SELECT id FROM events WHERE @tag = ANY(tags);

-- name: NextPage
SELECT id FROM events WHERE at > @at OR (at = @at AND id > @id) ORDER BY at, id LIMIT 50;

-- name: DeepPage
SELECT id FROM events ORDER BY at, id LIMIT 50 OFFSET 100000;

-- name: OneEventOnDay
SELECT at FROM events WHERE id = @id AND date(at) = @day;
