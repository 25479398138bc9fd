runner: goose
only: [parallel-bitmap]
allow: [derived-table, write-conflicts]
