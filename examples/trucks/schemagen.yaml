schema: [schema.sql]
workload: [workload.sql]
dir: migrations
runner: goose
allow: [replaces-table, derived-table, write-conflicts]
verify: {data: data.sql}
