runner: goose
only: [last-reading]
