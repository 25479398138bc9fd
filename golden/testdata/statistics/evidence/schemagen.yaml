runner: goose
only: [planner-statistics]
stats: stats.json
