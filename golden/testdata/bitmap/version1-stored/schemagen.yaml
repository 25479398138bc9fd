# The released version 1 wrote the migrations.
schema: [schema.sql, migrations]
workload: [workload.sql]
dir: migrations
runner: goose
only: [parallel-bitmap]
allow: [all]
