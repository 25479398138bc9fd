runner: goose
only: [range-partition]
allow: [all]
