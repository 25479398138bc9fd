-- name: Audience
-- args: '{t1,t2}', '{t3,t4}', '{t5}'
SELECT count(*) FROM "Crm $$"."Con'tacts; %s" WHERE (tags @> $1 OR tags && $2) AND NOT tags && $3;

-- name: Page
-- args: '{t1,t2}', -100
SELECT "Id $$" FROM "Crm $$"."Con'tacts; %s" WHERE tags @> $1 AND "Id $$" > $2 ORDER BY 1 LIMIT 50;

-- name: Tag
-- args: 't2', 7
UPDATE "Crm $$"."Con'tacts; %s" SET tags = array_append(tags, $1) WHERE "Id $$" = $2;
