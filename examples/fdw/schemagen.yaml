schema: schema.sql
workload: workload.sql
runner: goose
