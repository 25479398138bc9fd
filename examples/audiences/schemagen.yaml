schema: schema.sql
workload: workload.sql
runner: goose
verify:
  data: data.sql
allow: [derived-table, write-conflicts]
