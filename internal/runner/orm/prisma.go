package orm

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// prisma only declares. Its migrations are SQL.
type prisma struct {
	None
	// schema is the text of all .prisma files.
	schema string
}

// ErrPrisma8 explains why nothing is written for Prisma 8.
var ErrPrisma8 = errors.New("this is a project of Prisma 8, which compiles its migrations from contract.prisma and " +
	"runs no SQL file; choose another --dir with --runner sql, and apply those files with psql")

var prisma8Package = regexp.MustCompile(`"prisma"\s*:\s*"[~^>=]*(?:[89]|\d\d)\.`)

// OpenPrisma opens prisma/migrations.
func OpenPrisma(folder Folder, _ *pack.Rules, _ time.Time) (Writer, error) {
	schemas := folder.sources(func(name string) bool { return path.Ext(name) == ".prisma" })
	hasOldMigrations := slices.ContainsFunc(folder.Names, func(name string) bool { return path.Ext(name) == ".sql" })
	if !hasOldMigrations && prisma8Package.MatchString(text(folder.Project, "package.json")) {
		return nil, ErrPrisma8
	}
	return &prisma{schema: strings.Join(schemas, "\n")}, nil
}

var (
	prismaModel = regexp.MustCompile(`(?ms)^\s*model\s+(\w+)\s*\{(.*?)^\s*\}`)
	prismaTable = regexp.MustCompile(`(?m)^\s*@@map\(\s*(?:name:\s*)?"([^"]*)"`)
	prismaTypes = map[string]string{"gin": "Gin", "gist": "Gist", "brin": "Brin", "hash": "Hash", "spgist": "SpGist"}
	// prismaOpclasses holds those that Prisma knows by a name of its own, and that are not a type's default.
	prismaOpclasses = map[string]string{"jsonb_path_ops": "JsonbPathOps", "inet_ops": "InetOps"}
)

// model returns the name and the body of a table's model. Without one, the table's name stands in.
func (p *prisma) model(table string) (name, body string) {
	for _, match := range prismaModel.FindAllStringSubmatch(p.schema, -1) {
		mapped := prismaTable.FindStringSubmatch(match[2])
		if mapped == nil && match[1] == table || mapped != nil && mapped[1] == table {
			return match[1], match[2]
		}
	}
	return table, ""
}

// Declare lists INCLUDE columns as keys, since that is how Prisma reads them. Without them it would rebuild the index.
// Prisma does not see an index on an expression, nor a partial one unless a preview feature is on.
func (p *prisma) Declare(c pack.Change) []Declaration {
	var declarations []Declaration
	seesPartial := strings.Contains(p.schema, `"partialIndexes"`)
	for _, index := range c.Indexes {
		if slices.ContainsFunc(index.Keys, isExpression) || index.Predicate != nil && !seesPartial {
			continue
		}
		if index.Predicate != nil {
			// Prisma compares the predicate with the server's spelling, casts included.
			declarations = append(declarations, Declaration{Instruction: "After you migrate, run `prisma db pull` to " +
				"declare the partial index " + index.Name + "."})
			continue
		}
		model, body := p.model(index.Table.Name.Name)
		fields := lists.Map(keysAsRead(index), func(key catalog.IndexKey) string {
			if index.Method == "btree" {
				key.Opclass = "" // Prisma does not read a B-tree's, so one in the model would never match.
			}
			return prismaKey(body, key)
		})
		code := map[bool]string{true: "@@unique", false: "@@index"}[index.Unique] +
			"([" + strings.Join(fields, ", ") + "], map: " + JavaScript.str(index.Name)
		if kind := prismaTypes[index.Method]; kind != "" {
			code += ", type: " + kind
		}
		declarations = append(declarations, Declaration{"Add to model " + model + ":", code + ")"})
	}
	for _, table := range c.Tables {
		if table.Query == nil {
			declarations = append(declarations, Declaration{
				"In prisma.config.ts, turn on experimental.externalTables, and add to tables.external:",
				JavaScript.str(table.Name.Schema+"."+table.Name.Name) + ",",
			})
		}
	}
	return append(declarations, removals(c, "the model of")...)
}

func prismaKey(model string, key catalog.IndexKey) string {
	field := key.Column
	mapped := regexp.MustCompile(`(?m)^\s*(\w+)\s.*[^@]@map\(\s*(?:name:\s*)?"` + regexp.QuoteMeta(key.Column) + `"`)
	if match := mapped.FindStringSubmatch(model); match != nil {
		field = match[1]
	}
	var options []string
	if key.Descending {
		options = append(options, "sort: Desc")
	}
	opclass := key.Opclass[strings.LastIndex(key.Opclass, ".")+1:]
	if known := prismaOpclasses[opclass]; known != "" {
		options = append(options, "ops: "+known)
	} else if opclass != "" {
		options = append(options, "ops: raw("+JavaScript.str(opclass)+")")
	}
	if options == nil {
		return field
	}
	return field + "(" + strings.Join(options, ", ") + ")"
}
