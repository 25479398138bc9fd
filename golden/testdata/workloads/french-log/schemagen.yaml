runner: goose
workload: [postgresql.log]
