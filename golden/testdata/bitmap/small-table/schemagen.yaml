only: [parallel-bitmap]
stats: stats.json
