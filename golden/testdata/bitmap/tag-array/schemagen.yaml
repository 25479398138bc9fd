runner: goose
only: [parallel-bitmap]
bitmap:
  segment-bits: 1024
allow: [derived-table, write-conflicts]
