dir: migrations
workload: queries
