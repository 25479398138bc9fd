runner: golang-migrate
only: [range-partition]
allow: [replaces-functions]
