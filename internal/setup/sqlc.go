package setup

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"schemagen/analyzer/sqltext"
)

var sqlcNames = []string{"sqlc.yaml", "sqlc.yml", "sqlc.json"}

// sqlcFile is either version of sqlc's settings.
type sqlcFile struct {
	SQL      []sqlcPackage `yaml:"sql"`
	Packages []sqlcPackage `yaml:"packages"`
}

type sqlcPackage struct {
	Engine  string `yaml:"engine"`
	Schema  paths  `yaml:"schema"`
	Queries paths  `yaml:"queries"`
}

// paths is a list, or one path alone.
type paths []string

func (p *paths) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = paths{node.Value}
		return nil
	}
	return node.Decode((*[]string)(p))
}

// database is a schema with the queries that run on it.
type database struct {
	schema, queries []string
}

// sqlcDatabases reads every sqlc file and merges the packages that share a schema. The
// database with the most query files comes first.
func (r repo) sqlcDatabases() ([]database, error) {
	var databases []database
	for _, name := range r.files {
		if !slices.Contains(sqlcNames, path.Base(name)) {
			continue
		}
		var file sqlcFile
		if err := yaml.Unmarshal([]byte(r.head(name)), &file); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, p := range slices.Concat(file.SQL, file.Packages) {
			schema := r.existing(path.Dir(name), p.Schema)
			if cmp.Or(p.Engine, "postgresql") != "postgresql" || len(schema) == 0 {
				continue
			}
			i := slices.IndexFunc(databases, func(d database) bool { return slices.Equal(d.schema, schema) })
			if i < 0 {
				i, databases = len(databases), append(databases, database{schema: schema})
			}
			databases[i].queries = append(databases[i].queries, r.existing(path.Dir(name), p.Queries)...)
		}
	}
	slices.SortStableFunc(databases, func(a, b database) int { return r.count(b.queries) - r.count(a.queries) })
	return databases, nil
}

// count is the number of files that paths name.
func (r repo) count(paths []string) int {
	inputs, _ := sqltext.Find(r.root, paths, sqltext.IsSQL) // They were all found before.
	return len(inputs)
}
