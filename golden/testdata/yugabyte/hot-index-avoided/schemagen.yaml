runner: goose
primary-key: {buckets: 3}
