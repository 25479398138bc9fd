runner: goose
last-reading: {keep: [samples]}
