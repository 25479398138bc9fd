runner: goose
only: [query-rewrite]
