runner: goose
