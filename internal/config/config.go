// Package config holds the settings of a run, from schemagen.yaml and flags.
package config

import (
	"maps"
	"time"

	"schemagen/patterns/pattern"
)

// Config is the settings of a run. Each yaml key is also the name of its flag.
type Config struct {
	// Root is the folder that relative paths start from, and that reports are relative to.
	Root string `yaml:"-"`
	// IgnoreLock plans as if there were no schemagen.lock.
	IgnoreLock bool `yaml:"-"`

	Schema    []string  `yaml:"schema"`
	Workload  []string  `yaml:"workload"`
	Stats     string    `yaml:"stats"`
	Dir       string    `yaml:"dir"`
	Runner    string    `yaml:"runner"`
	Templates string    `yaml:"templates"`
	Dialect   string    `yaml:"dialect"`
	PGVersion int       `yaml:"pg-version"`
	Only      []string  `yaml:"only"`
	Skip      []string  `yaml:"skip"`
	Allow     []string  `yaml:"allow"`
	Now       time.Time `yaml:"now"`
	// Strict makes plan --check fail for a statement that was not understood.
	Strict bool `yaml:"strict"`
	// SingleTransaction is set when the runner wraps all its migrations in one transaction.
	SingleTransaction bool `yaml:"single-transaction"`
	// Colocated and DefaultSharding describe a YugabyteDB database where its files do not.
	Colocated       bool   `yaml:"colocated"`
	DefaultSharding string `yaml:"default-sharding"`
	// Dismiss maps the id of a finding that is never to be shown or written to the reason.
	Dismiss map[string]string `yaml:"dismiss"`
	Verify  Verify            `yaml:"verify"`

	pattern.Settings `yaml:",inline"`
}

// Dismissing returns a copy that dismisses more findings.
func (c Config) Dismissing(ids []string) Config {
	dismissed := make(map[string]string, len(c.Dismiss)+len(ids))
	for _, id := range ids {
		dismissed[id] = ""
	}
	maps.Copy(dismissed, c.Dismiss)
	c.Dismiss = dismissed
	return c
}

// Verify says what data verify measures on, and how long a query may take.
type Verify struct {
	Data    string        `yaml:"data"`
	Rows    int           `yaml:"rows"`
	Seed    uint64        `yaml:"seed"`
	Timeout time.Duration `yaml:"timeout"`
	// Source is the URL of a database to copy the rows of. Only a flag can give it.
	Source string `yaml:"-"`
}
