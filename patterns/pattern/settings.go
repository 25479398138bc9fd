package pattern

import "schemagen/templates"

// Settings are the keys of schemagen.yaml that patterns read. Zero values mean the defaults.
type Settings struct {
	// Rows states the size of tables, which are named with or without their schema.
	Rows        map[string]float64  `yaml:"rows"`
	PrimaryKey  KeySettings         `yaml:"primary-key"`
	Indexes     IndexSettings       `yaml:"indexes"`
	Naming      templates.Naming    `yaml:"naming"`
	Partitions  PartitionSettings   `yaml:"partitions"`
	Bitmap      BitmapSettings      `yaml:"bitmap"`
	LastReading LastReadingSettings `yaml:"last-reading"`
}

// LastReadingSettings tune last-reading.
type LastReadingSettings struct {
	// Keep names the tables, with or without their schema, for which a table of latest rows is offered whatever the
	// calls.
	Keep []string `yaml:"keep"`
}

// KeySettings shape keys on YugabyteDB.
type KeySettings struct {
	// Buckets is the number of tablets that a bucket index spreads inserts over.
	Buckets int `yaml:"buckets"`
}

// IndexSettings is the budget for new indexes.
type IndexSettings struct {
	// MaxPerTable caps a table's indexes, not counting unique or redundant ones.
	MaxPerTable *int `yaml:"max-per-table"`
	// MinBenefit is the least estimated speed-up that an index must give some query.
	MinBenefit float64 `yaml:"min-benefit"`
}
