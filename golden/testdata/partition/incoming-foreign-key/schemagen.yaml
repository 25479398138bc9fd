runner: goose
only: [range-partition]
