runner: goose
allow: [all]
colocated: true
