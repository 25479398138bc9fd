package main

import (
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

//go:embed shapes
var shapeFiles embed.FS

// Each shape is a template that receives a size, and gives DDL and queries in any order.
var shapes = template.Must(template.New("").Funcs(sprig.TxtFuncMap()).ParseFS(shapeFiles, "shapes/*.sql"))

func generate(shape string, size int) (ddl, queries []string, err error) {
	var sql strings.Builder
	err = shapes.ExecuteTemplate(&sql, shape+".sql", size)
	for statement := range strings.SplitSeq(sql.String(), ";") {
		statement = strings.TrimSpace(statement)
		if strings.HasPrefix(statement, "CREATE") || strings.HasPrefix(statement, "ALTER") {
			ddl = append(ddl, statement)
		} else if statement != "" {
			queries = append(queries, statement)
		}
	}
	return ddl, queries, err
}

// writeInput writes the files of a shape, and returns the flags that name them.
func (b *bench) writeInput(shape string, size int) (flags []string, err error) {
	ddl, queries, err := generate(shape, size)
	if err != nil {
		return nil, err
	}
	folder := fmt.Sprintf("%s-%d/", shape, size)
	schema, err := b.write(folder+"schema.sql", strings.Join(ddl, ";\n\n"))
	if err != nil {
		return nil, err
	}
	workload, err := b.write(folder+"workload.sql", strings.Join(queries, ";\n"))
	return []string{"--schema", schema, "--workload", workload}, err
}
