package measure

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

//go:embed sql/snapshot.sql
var snapshotSQL string

// Object is something in a schema. A relation's Name is qualified SQL.
type Object struct{ Kind, Name string }

func (o Object) String() string { return o.Kind + " " + o.Name }

// Snapshot maps a schema's objects to their definitions. Unlike a dump, it needs no client program.
type Snapshot map[Object]string

// TakeSnapshot reads the schema from the server's catalogs.
func TakeSnapshot(ctx context.Context, conn *pgx.Conn) (Snapshot, error) {
	snapshot := Snapshot{}
	err := RolledBack(ctx, conn, func() error {
		if _, err := conn.Exec(ctx, "SET LOCAL search_path = pg_catalog; SET LOCAL statement_timeout = 0"); err != nil {
			return err
		}
		rows, err := Fetch(ctx, conn, snapshotSQL)
		for _, row := range rows.Values {
			snapshot[Object{row[0], row[1]}] = row[2]
		}
		return err
	})
	return snapshot, err
}

// Without returns the objects that another snapshot lacks, sorted.
func (s Snapshot) Without(other Snapshot) []Object {
	return s.where(func(object Object) bool {
		_, both := other[object]
		return !both
	})
}

// Changed returns the objects that another snapshot defines differently, sorted.
func (s Snapshot) Changed(other Snapshot) []Object {
	return s.where(func(object Object) bool {
		definition, both := other[object]
		return both && definition != s[object]
	})
}

// Touched returns the objects that differ in any way between two snapshots.
func (s Snapshot) Touched(other Snapshot) []Object {
	return slices.Concat(s.Without(other), other.Without(s), s.Changed(other))
}

// Only returns the part of the snapshot that is about some objects.
func (s Snapshot) Only(objects []Object) Snapshot {
	part := Snapshot{}
	for _, object := range objects {
		if definition, ok := s[object]; ok {
			part[object] = definition
		}
	}
	return part
}

// Diff says in a line how a later snapshot differs, or returns "".
func (s Snapshot) Diff(later Snapshot) string {
	var parts []string
	note := func(objects []Object, state string) {
		if len(objects) == 0 {
			return
		}
		// Tables sort after their columns, constraints and indexes, and say more than those.
		part := objects[len(objects)-1].String() + " " + state
		if len(objects) > 1 {
			part += fmt.Sprintf(" (and %d more)", len(objects)-1)
		}
		parts = append(parts, part)
	}
	note(later.Without(s), "is left behind")
	note(s.Without(later), "is missing")
	note(s.Changed(later), "is not as it was")
	return strings.Join(parts, "; ")
}

func (s Snapshot) where(keep func(Object) bool) []Object {
	objects := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(object Object) bool { return !keep(object) })
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.String(), b.String()) })
	return objects
}

// TotalSize returns the bytes that users' tables and indexes take, or 0 where the server cannot tell.
// YugabyteDB's figure lags behind, includes its write-ahead log, and is missing for colocated tables.
func TotalSize(ctx context.Context, conn *pgx.Conn) (bytes int64, err error) {
	if !Dialect(conn).HasHeap() {
		return 0, nil
	}
	err = conn.QueryRow(ctx, `SELECT coalesce(sum(pg_relation_size(oid)), 0)
		FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't'`).Scan(&bytes)
	return bytes, err
}
