package synth

import (
	"regexp"
	"strings"
)

// These match column names in snake case.
var (
	// identifyingNames hold a value that no two rows share, whether or not an index says so.
	identifyingNames = regexp.MustCompile(`(token|hash|digest|sha\d*|md5|checksum|fingerprint|secret|nonce|cookie|` +
		`signature|e_?mail(_address)?|user_?name|login|phone(_number)?|slug|(^|_)[ug]uid|` +
		`(api|access|idempotency|session|license|dedupe?)_key|(external|public)_id)$`)
	tenantNames = regexp.MustCompile(`(^|_)(tenant|org|organi[sz]ation|workspace|realm|company|project|team)_id$`)
	wordStart   = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

func nameMatches(name string, names *regexp.Regexp) bool {
	return names.MatchString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")))
}

// identifies reports whether a column that queries look up is likely to find one row. Bytes are a hash or a token.
func (c *column) identifies() bool {
	return c.choices == nil && (c.Type.Base == "bytea" || nameMatches(c.Name, identifyingNames))
}
