runner: goose
allow: [all]
