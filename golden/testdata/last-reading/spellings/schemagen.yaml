runner: goose
last-reading: {keep: [truck_readings]}
