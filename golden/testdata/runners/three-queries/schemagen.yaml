runner: goose
naming:
  index: idx_{table}_{columns}
