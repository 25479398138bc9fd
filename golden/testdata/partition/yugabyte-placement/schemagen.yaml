dialect: yugabyte
only: [range-partition]
