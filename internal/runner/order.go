package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func (r *Runner) compare(a, b migration) int {
	switch {
	case r.byName:
		const prismaFile = "/migration.sql"
		return strings.Compare(strings.TrimSuffix(a.name, prismaFile), strings.TrimSuffix(b.name, prismaFile))
	case r == flyway && (a.version == "") != (b.version == ""):
		// Repeatable migrations run last.
		return len(b.version) - len(a.version)
	default:
		return cmp.Or(compareVersions(a.version, b.version), strings.Compare(path.Base(a.name), path.Base(b.name)))
	}
}

// compareVersions compares part by part, as numbers of any length: 1.9 precedes 1_10, and 1.0 equals 1.
func compareVersions(a, b string) int {
	return slices.CompareFunc(versionParts(a), versionParts(b), func(x, y string) int {
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
}

func versionParts(version string) []string {
	parts := strings.FieldsFunc(version, func(r rune) bool { return r < '0' || r > '9' })
	for i, part := range parts {
		parts[i] = strings.TrimLeft(part, "0")
	}
	for len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	return parts
}
