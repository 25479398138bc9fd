package golden_test

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/verify"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

var password = regexp.MustCompile(`(?i)password"?[ =]+'?([^' ]{6,})`)

// paper checks what can be seen in a plan without running it.
type paper struct {
	*testing.T
	in   *pipeline.Inputs
	plan *pipeline.Plan
}

func checkOnPaper(t *testing.T, in *pipeline.Inputs, cfg config.Config, plan *pipeline.Plan) {
	p := paper{t, in, plan}
	p.checkSettles(cfg)
	p.checkOwnsUp()
	p.checkScript()
	ids := map[string]bool{}
	for _, finding := range plan.Findings {
		if ids[finding.ID] {
			p.broke(explains, "two findings have the id %s", finding.ID)
		}
		ids[finding.ID] = true
		p.checkExplains(finding)
		for _, step := range finding.Steps {
			p.checkOnline(finding, step)
		}
	}
	outputs := p.print(report.JSON, plan) + p.print(report.SQL, plan)
	for _, statement := range in.Schema {
		for _, match := range password.FindAllStringSubmatch(statement.Text, -1) {
			if strings.Contains(match[0], "'") && strings.Contains(outputs, match[1]) {
				p.broke(noLeak, "the password at %s is in the output", statement.Position)
			}
		}
	}
}

func (p paper) broke(promise, format string, arguments ...any) {
	p.Helper()
	p.Errorf("promise "+promise+": "+format, arguments...)
}

func (p paper) print(format func(io.Writer, *pipeline.Plan) error, plan *pipeline.Plan) string {
	var out strings.Builder
	check(p.T, format(&out, plan))
	return out.String()
}

func (p paper) checkSettles(cfg config.Config) {
	if diff := cmp.Diff(p.print(report.JSON, p.plan), p.print(report.JSON, must(p.in.Plan(cfg))(p.T))); diff != "" {
		p.broke(settles, "two runs differ:\n%s", diff)
	}
	again := must(verify.Later(p.plan).Plan(cfg))(p.T)
	for _, finding := range again.Findings {
		if finding.Writable() {
			p.broke(settles, "with its own output applied, a run still says: %s", finding.Message)
		}
	}
	if again.Understood < p.plan.Understood || len(again.Skipped) > len(p.plan.Skipped) {
		p.broke(settles, "with its own output applied, a run understands less:\n%s",
			cmp.Diff(p.plan.Skipped, again.Skipped))
	}
}

func (p paper) checkOwnsUp() {
	for _, skipped := range p.plan.Skipped {
		if skipped.File == "" || skipped.Line < 1 || skipped.Reason == "" {
			p.broke(ownsUp, "%+v lacks a file, a line or a reason", skipped)
		}
		if strings.Contains(skipped.Reason, "is left out, since step") {
			p.broke(runs, "%s", skipped.Reason)
		}
	}
	own := slices.DeleteFunc(slices.Clone(p.in.Workload.Queries), (*workload.Query).Nested)
	if read := len(own) + len(p.in.Workload.Skipped); p.plan.Understood+len(p.plan.Skipped) < read {
		p.broke(ownsUp, "of %d statements, %d are understood and only %d reported", read, p.plan.Understood,
			len(p.plan.Skipped))
	}
	catalog, _, err := p.in.Catalog()
	check(p.T, err)
	for _, finding := range p.plan.Findings {
		if table := catalog.Table(finding.TableName); table != nil && len(table.Doubts) > 0 &&
			len(finding.Hazards) > 0 && len(finding.Steps) > 0 {
			p.broke(ownsUp, "%s is hazardous, and its table is in doubt", finding.ID)
		}
	}
}

func (p paper) checkExplains(finding pipeline.Finding) {
	if finding.Message == "" || finding.Reason == "" || len(finding.Steps) > 0 && finding.Cost == "" {
		p.broke(explains, "%s lacks a message, a reason or a cost", finding.ID)
	}
	for _, query := range finding.Queries {
		if query.File == "" || query.Line < 1 {
			p.broke(explains, "%s serves a query with no file and line", finding.ID)
		}
	}
}

// words spells a statement as its keywords and symbols, with each quoted name or text as "_".
func words(statement sqltext.Statement) string {
	text := " "
	for _, token := range sqltext.Tokens(statement.Text) {
		if strings.ContainsAny(token.Text, `"'$`) {
			token.Text = "_"
		}
		text += strings.ToUpper(token.Text) + " "
	}
	return text
}

var (
	cascade       = regexp.MustCompile(` (DROP|TRUNCATE) .* CASCADE `)
	referentially = strings.NewReplacer("ON DELETE CASCADE", "", "ON UPDATE CASCADE", "")
	takesLock     = regexp.MustCompile(
		`^ (ALTER (TABLE|INDEX)|CREATE (UNIQUE )?INDEX|CREATE TRIGGER|DROP (INDEX|TRIGGER|TABLE)|LOCK) `)
)

func (p paper) checkOnline(finding pipeline.Finding, step templates.Step) {
	for _, half := range []string{step.Up, step.Down} {
		statements := sqltext.Schema(sqltext.File{Text: half})
		if !step.Transactional && len(statements) > 1 {
			p.broke(runs, "%s has several statements in a step that runs alone:\n%s", finding.ID, half)
		}
		for _, statement := range statements {
			text := words(statement)
			switch {
			case statement.Err != nil:
				p.broke(staysText, "%s does not parse: %v\n%s", finding.ID, statement.Err, statement.Text)
			case cascade.MatchString(referentially.Replace(text)):
				p.broke(online, "%s uses CASCADE: %s", finding.ID, statement.Text)
			case strings.Contains(text, " INDEX CONCURRENTLY IF NOT EXISTS "):
				p.broke(online, "a retry of %s would keep an invalid index: %s", finding.ID, statement.Text)
			case half == step.Up && takesLock.MatchString(text) && step.LockTimeout == "" &&
				!slices.Contains(finding.Hazards, pattern.BlocksWrites):
				p.broke(online, "%s waits for a lock with no timeout: %s", finding.ID, statement.Text)
			}
		}
	}
}

// checkScript requires that comments and layout add no statement to the steps, and swallow none.
func (p paper) checkScript() {
	statements := func(script string) []string {
		var texts []string
		for _, statement := range sqltext.Schema(sqltext.File{Text: script}) {
			if first := strings.Fields(words(statement))[0]; !slices.Contains([]string{"BEGIN", "COMMIT", "SET",
				"RESET"}, first) {
				texts = append(texts, statement.Text)
			}
		}
		return texts
	}
	var want []string
	for _, finding := range p.plan.Findings {
		for _, step := range finding.Steps {
			if finding.Writable() {
				want = append(want, statements(step.Up)...)
			}
		}
	}
	if diff := cmp.Diff(want, statements(p.print(report.SQL, p.plan))); diff != "" {
		p.broke(staysText, "the script is not the steps:\n%s", diff)
	}
}
