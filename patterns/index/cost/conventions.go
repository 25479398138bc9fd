package cost

import "regexp"

// What the conventional names of columns and tables say, where neither their types nor statistics do.
var (
	// secretName matches a random value that stands for one row. It is looked up on every request.
	secretName = regexp.MustCompile(`(?i)(token|secret|nonce|hash|digest|sha\d*|(api|idempotency)_?key)$`)
	// personName matches what a person signs in with, and ids from other systems.
	personName = regexp.MustCompile(`(?i)(email|user_?name|login|handle|slug|subject|uuid|external_?id)$`)
	// rowName matches what one row of a table is called.
	rowName = regexp.MustCompile(`(?i)(name|title)$`)
	// idName matches a column that holds the id of another row.
	idName = regexp.MustCompile(`(?i:_id|key)$|[a-z]I[dD]$`)
	// CategoryName matches a column of few values, or such a field of a document, as in payload ->> 'status'.
	CategoryName = regexp.MustCompile(`(?i)(type|kind|status|state|level|category|event|action|source|role)('\)*)?$`)
	// touchedName matches a time that is set each time a row is used.
	touchedName = regexp.MustCompile(`(?i)^last_?(seen|access|used|activ|heartbeat)`)
	// changedName matches other times that are set again and again.
	changedName = regexp.MustCompile(`(?i)^(last|next|updated|modified)`)
	// accountsName matches the table of an application's users or tenants.
	accountsName = regexp.MustCompile(`(?i)^(user|account|project|workspace|team)s?$`)
	// stateWord and stateNumber match constants that read like a state, not like data.
	stateNumber = regexp.MustCompile(`^\d\d?$`)
	StateWord   = regexp.MustCompile(`^([a-z][a-z_]{0,23}|[A-Z][A-Z_]{0,23})$`)
)

// isSecret is true for a lookup by a token or a hash.
func (f *Filter) isSecret() bool {
	return f.Pins() && !f.Joined && !f.Profile.IsState() && secretName.MatchString(f.Operand.Column)
}

// looksUnique is true for a lookup by a value that is meant to find one row.
func (f *Filter) looksUnique() bool {
	return f.isSecret() || f.Pins() && len(f.Operand.Columns) == 1 && personName.MatchString(f.Operand.Columns[0])
}

// identifies is true for a filter that picks the rows of one thing, and not those of a kind or of a tenant.
func (f *Filter) identifies() bool {
	return f.Pins() && !f.Coarse && !f.State && !f.Profile.Tenant && !CategoryName.MatchString(Label(f.Operand))
}

// isByID is true for a filter that identifies by an id or the like, and not by text that may be a category.
func (f *Filter) isByID() bool {
	return f.looksUnique() || f.identifies() && (f.Joined || f.Profile.isID() || idName.MatchString(f.Operand.Column))
}
