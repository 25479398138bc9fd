package fdw

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
)

// explainBlockers says what keeps work from the remote server, where no option can help.
func (r *report) explainBlockers(in *pattern.Input, t *foreignTable) {
	for _, u := range t.uses {
		advise := func(subject, message, reason string) *pattern.Finding {
			return r.add(pattern.Finding{Table: u.Table.Name, Subject: subject, Message: message, Reason: reason}, u)
		}
		for _, filter := range u.Unshipped {
			if !staysLocal(filter) {
				continue
			}
			finding := advise("filter "+filter.Culprit,
				"A filter on "+u.Table.Name.String()+" is not shipped because of "+filter.Culprit,
				"postgres_fdw ships only what is built in and sure to mean the same on both sides, "+
					"so it fetches the rows and then applies this filter, with any join, aggregate or LIMIT above "+
					"it. Compute a value in a scalar subquery or in the application; "+
					"put the rest in a view on the remote side.")
			if filter.Rewritten {
				finding.Queries[len(finding.Queries)-1].Rewrite = u.query.Rewrite()
			}
		}
		if cause := t.unbatchable(in, u); u.insertsInBulk() && cause != "" {
			advise("batch "+cause,
				"A bulk insert into "+u.Table.Name.String()+" is sent row by row because of "+cause,
				"No batch_size applies to it, so each row costs a round trip.")
		}
		for _, other := range u.partners() {
			if u.Table.Server == nil || other.Table.Server == nil {
				continue
			}
			if subject, message, reason := joinBlocker(in, u.Access, other); subject != "" {
				advise(subject+" "+other.Table.Name.String(), message, reason)
			}
		}
	}
}

// joinBlocker says why the join of two foreign tables runs locally. An inner join is seen
// from both sides, so only one of them reports it.
func joinBlocker(in *pattern.Input, a, other *access.Access) (subject, message, reason string) {
	join := "The join of " + a.Table.Name.String() + " with " + other.Table.Name.String() + " is not pushed down"
	const inView = " Both tables are fetched. A view on the remote side, read as a foreign table, runs it there."
	first := a.Join != access.Inner || other.Join == access.Inner && a.Table.Name.String() <= other.Table.Name.String()
	switch {
	case !first:
	case !sameServer(a, other):
		if sameDatabase(a.Table.Server, other.Table.Server) {
			return "servers", join + ": two servers name one database", fmt.Sprintf(
				"Only tables of one server are joined remotely, and %s and %s have the same host, port and database. "+
					"Declare both tables on one of them.",
				quote.Ident(a.Table.Server.Name), quote.Ident(other.Table.Server.Name))
		}
	case a.Join == access.Anti && other.Join != access.Anti:
		return "anti-join", join + ": it is an anti-join",
			"postgres_fdw does not send NOT EXISTS, NOT IN, or a LEFT JOIN that keeps only unmatched rows." + inView
	case a.Join == access.Semi && other.Join != access.Semi && !in.ShipsSemiJoins():
		return "semi-join", join + ": it is a semi-join",
			"postgres_fdw sends EXISTS and IN only from PostgreSQL 17." + inView
	case differentUsers(a, other):
		return "mappings", join + ": it needs two user mappings", fmt.Sprintf(
			"One table is read as %s and the other as %s, since a view reads as its owner. "+
				"Give the views one owner, or set security_invoker on them.",
			cmp.Or(reader(a), "the current user"), cmp.Or(reader(other), "the current user"))
	}
	return "", "", ""
}

func sameDatabase(a, b *catalog.Server) bool {
	address := func(s *catalog.Server) [5]string {
		return [...]string{
			optionOr(s.Options, "service", ""), optionOr(s.Options, "host", ""), optionOr(s.Options, "hostaddr", ""),
			optionOr(s.Options, "port", "5432"), optionOr(s.Options, "dbname", ""),
		}
	}
	return b.Wrapper == wrapper && address(a) == address(b) && address(a) != address(&catalog.Server{})
}

// reader is the role whose user mapping an access connects with, or "" for the current user's.
func reader(a *access.Access) string {
	if a.View == nil || slices.Contains([]string{"true", "on"}, optionOr(a.View.Options, "security_invoker", "")) {
		return ""
	}
	return a.View.Owner
}

// differentUsers is true for two owners of views, and for an owner beside a current user who
// is likely to be someone else, because the server maps several roles.
func differentUsers(a, other *access.Access) bool {
	one, two := reader(a), reader(other)
	return one != two && (one != "" && two != "" || len(a.Table.Server.Mappings) > 1)
}
