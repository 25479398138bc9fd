runner: goose
only: [range-partition, parallel-bitmap]
