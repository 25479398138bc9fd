runner: goose
only: [parallel-bitmap]
