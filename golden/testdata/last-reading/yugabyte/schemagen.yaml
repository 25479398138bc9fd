runner: goose
pg-version: 15
allow: [derived-table, write-conflicts]
last-reading: {keep: [truck_readings]}
