package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"schemagen/internal/testkit"
)

const referenceIntro = `# Command line

This page is generated from the commands' own help.

Results go to standard output, and warnings and progress to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | ~--check~ found migrations to write (with ~--strict~, also a statement not understood), ` +
	`or ~test~ or ~verify~ failed |
| 2 | The command could not run; standard error says why |

~-C DIR~ runs any command as if started in DIR. ~schemagen --version~ prints the version, and
~schemagen completion bash~ (or ~zsh~, ~fish~, ~powershell~) a completion script.

Several findings can be fixes for one problem. While the heavier one is held, the plan shows them all, and marks it
~instead~ with the ids of the others (~instead_of~ in JSON). Once it is allowed, also by ~--allow all~, it alone
is shown and written.
`

// TestCommandReference keeps the manual's page on the command line in step with the commands.
func TestCommandReference(t *testing.T) {
	common := &cobra.Command{}
	configFlags(common)
	page := strings.ReplaceAll(referenceIntro, "~", "`")
	for _, cmd := range newRoot().Commands() {
		page += fmt.Sprintf("\n## %s\n\n%s.\n", cmd.Use, cmd.Short)
		if cmd.Flags().Lookup("workload") == nil {
			page += flagTable(cmd.Flags(), &pflag.FlagSet{})
			continue
		}
		page += "It takes the [common flags](#common-flags).\n" + flagTable(cmd.Flags(), common.Flags())
	}
	page += "\n## Common flags\n\nEach overrides its key in [schemagen.yaml](config.md).\n" + flagTable(common.Flags(),
		&pflag.FlagSet{})
	testkit.Page(t, "docs/cli.md", page)
}

func flagTable(flags, except *pflag.FlagSet) string {
	rows := ""
	flags.VisitAll(func(flag *pflag.Flag) {
		if except.Lookup(flag.Name) != nil || flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) &&
			!strings.Contains(usage, "default") {
			usage += " (default " + flag.DefValue + ")"
		}
		cell := strings.NewReplacer("|", `\|`).Replace
		rows += fmt.Sprintf("| `%s` | %s |\n", cell(strings.TrimSpace("--"+flag.Name+" "+value)), cell(usage))
	})
	if rows == "" {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows
}
