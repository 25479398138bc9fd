schema: schema.sql
workload: workload.sql
runner: goose
verify:
  data: data.sql
