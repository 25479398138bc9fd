runner: goose
allow: [write-conflicts]
