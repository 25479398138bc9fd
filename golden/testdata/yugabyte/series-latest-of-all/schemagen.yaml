runner: goose
only: [primary-key]
