runner: goose
allow: [all]
dialect: yugabyte
only: [primary-key]
