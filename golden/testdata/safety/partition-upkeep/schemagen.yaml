only: [range-partition]
now: 2027-01-02T12:00:00Z
