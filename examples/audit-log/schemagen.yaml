schema: [schema.sql]
workload: [workload.sql]
dir: migrations
runner: goose
allow: [replaces-table, weakens-uniqueness]
