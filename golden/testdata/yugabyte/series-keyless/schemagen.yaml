runner: goose
dialect: yugabyte
