pg-version: 15
