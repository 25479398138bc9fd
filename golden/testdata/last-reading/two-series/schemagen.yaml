last-reading: {keep: [readings]}
