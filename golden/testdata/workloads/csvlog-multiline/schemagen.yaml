runner: goose
workload: [postgresql.csv]
