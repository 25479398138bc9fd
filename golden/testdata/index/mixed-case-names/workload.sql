SELECT id FROM "Member" WHERE "loginName" = $1;
