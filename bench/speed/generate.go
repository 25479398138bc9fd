package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// In these, {t} is a table and {p} the earlier one that it refers to.
var (
	tableDDL = []string{
		`CREATE TABLE public.{t} (
    id bigint GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL,
    parent_id bigint,
    code character varying(40) NOT NULL,
    status text DEFAULT 'new'::text NOT NULL,
    amount numeric(12,2) CHECK (amount >= 0),
    attributes jsonb,
    note text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
)`,
		`ALTER TABLE ONLY public.{t} ADD CONSTRAINT {t}_pkey PRIMARY KEY (id)`,
		`CREATE UNIQUE INDEX {t}_code ON public.{t} USING btree (tenant_id, code) WHERE (deleted_at IS NULL)`,
		`ALTER TABLE ONLY public.{t} ADD CONSTRAINT {t}_parent FOREIGN KEY (parent_id) REFERENCES public.{p}(id)`,
	}
	queryForms = []string{
		`SELECT * FROM {t} WHERE id = $1`,
		`SELECT id, code, amount FROM {t} WHERE tenant_id = $1 AND status = $2 ORDER BY created_at DESC LIMIT 20`,
		`SELECT id, note FROM {t} WHERE tenant_id = $1 AND code = $2 AND deleted_at IS NULL`,
		`SELECT c.id, p.code FROM {t} c JOIN {p} p ON p.id = c.parent_id WHERE p.tenant_id = $1 AND c.status = 'open'`,
		`SELECT status, count(*), sum(amount) FROM {t} WHERE created_at >= $1 AND created_at < $2 GROUP BY status`,
		`SELECT id FROM {p} p WHERE code IN ($1, $2) AND EXISTS (SELECT FROM {t} c WHERE c.parent_id = p.id AND c.amount > $3)`,
		`SELECT id, code FROM {t} WHERE attributes @> $1`,
		`WITH due AS (SELECT id FROM {t} WHERE status = 'new' ORDER BY id LIMIT 10 FOR UPDATE SKIP LOCKED) UPDATE {t} SET status = $1 FROM due WHERE {t}.id = due.id`,
		`INSERT INTO {t} (tenant_id, parent_id, code, amount) VALUES ($1, $2, $3, $4) RETURNING id`,
		`DELETE FROM {t} WHERE id = $1`,
	}
)

// generate returns the DDL of so many tables, and four distinct queries for each.
func generate(tables int) (ddl, queries []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range tables {
		names := strings.NewReplacer("{t}", fmt.Sprint("t", i), "{p}", fmt.Sprint("t", random.IntN(max(i, 1))))
		for _, statement := range tableDDL {
			ddl = append(ddl, names.Replace(statement))
		}
		for _, form := range random.Perm(len(queryForms))[:4] {
			queries = append(queries, names.Replace(queryForms[form]))
		}
	}
	return ddl, queries
}

// writeInput writes generated files, and returns the flags that name them and all their statements.
func (b *bench) writeInput(tables int) (flags, statements []string, err error) {
	ddl, queries := generate(tables)
	schema, err := b.write(fmt.Sprint(tables, "/schema.sql"), strings.Join(ddl, ";\n\n"))
	if err != nil {
		return nil, nil, err
	}
	workload, err := b.write(fmt.Sprint(tables, "/workload.sql"), strings.Join(queries, ";\n"))
	return []string{"--schema", schema, "--workload", workload}, append(ddl, queries...), err
}
