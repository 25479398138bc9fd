CREATE SCHEMA "Crm $$";
CREATE TABLE "Crm $$"."Con'tacts; %s" ("Id $$" bigint PRIMARY KEY, email text, "tags" varchar(40)[]);
