schema: [schema.sql]
workload: [workload.sql]
dialect: yugabyte
runner: goose
