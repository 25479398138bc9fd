dismiss:
  covering-index-108e3a56: this query runs once a year
