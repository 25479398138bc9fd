schema: [schema.sql]
workload: [workload.sql]
dir: migrations
runner: goose
allow: [replaces-table]
verify: {data: data.sql}
