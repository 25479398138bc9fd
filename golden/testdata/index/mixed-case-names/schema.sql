CREATE TABLE "Member" (id int PRIMARY KEY, "loginName" text);
