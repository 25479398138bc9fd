-- Rebuilt from https://github.com/rust-lang/rustc-perf/pull/2246
-- Neither the order nor the join to errors had an index.
CREATE INDEX ON requests (ended);
CREATE INDEX ON faults (build_id);
