runner: goose
only: [planner-statistics]
