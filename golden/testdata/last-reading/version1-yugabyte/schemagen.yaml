# The released version 1 wrote the migrations.
schema: [schema.sql, migrations]
workload: [workload.sql]
dir: migrations
runner: goose
only: [last-reading]
allow: [all]
dialect: yugabyte
pg-version: 15
