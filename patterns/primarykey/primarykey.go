// Package primarykey lays out primary keys to match the order in which rows are read and written.
package primarykey

import (
	"slices"

	"schemagen/patterns/pattern"
)

const id = "primary-key"

// Pattern chooses HASH, ASC and DESC keys on YugabyteDB, and the column order of a key on PostgreSQL.
var Pattern = pattern.Pattern{
	ID:      id,
	Summary: "a key layout against the access order gets a HASH, ASC or DESC primary key",
	Find:    find,
}

func find(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, t := range busyTables(in) {
		if in.HasHashSharding() {
			findings = append(findings, t.yugabyteFindings()...)
		} else {
			findings = append(findings, t.reorderOnPostgres()...)
		}
	}
	return findings
}

// yugabyteFindings returns the safest first: indexes, then the key, then advice.
func (t *table) yugabyteFindings() []pattern.Finding {
	choice := t.chooseKey()
	scans := t.scatteredScans()
	if choice == nil && len(scans) > 0 {
		choice = t.matchScans(scans)
	}
	cover := t.coverScans(scans)
	findings := slices.Concat(cover, t.hotIndexFindings(), t.reshardIndexes())
	if choice != nil {
		findings = append(findings, t.changeKey(choice))
	}
	if len(scans) > 0 && (choice == nil || choice.key.hashed() == 0) {
		findings = append(findings, t.boundScans(scans, len(cover[0].Changes) > 0))
	}
	return slices.Concat(findings, t.keylessSeries())
}
