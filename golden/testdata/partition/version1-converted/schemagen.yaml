runner: golang-migrate
only: [range-partition]
