export default {
  dialect: "postgresql",
  schema: "./src/schema.ts",
  out: "./db/migrations",
  tablesFilter: ["!pg_stat_statements*"],
  dbCredentials: { url: process.env.DATABASE_URL },
};
