// Command schemagen writes the migrations that make a workload fast.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

// errFailed ends a command that ran to its end and has already said what it found.
var errFailed = errors.New("failed")

// delayFirstCollection lets the heap reach about 128 MB before the garbage collector starts its usual work.
// Most runs end before that, and collecting would take a quarter of their time.
func delayFirstCollection() {
	usual := debug.SetGCPercent(3200)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func main() {
	delayFirstCollection()
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	default:
		fmt.Fprintln(stderr, "schemagen:", err)
		return 2
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "schemagen",
		Short:         "Write the PostgreSQL and YugabyteDB migrations that make a workload fast",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringP(directoryFlag, "C", ".", "run as if started in `DIR`")
	root.AddCommand(
		newInit(),
		newPlan(),
		newGenerate(),
		newVerify(),
		newTune(),
		newTest(),
		newTemplates(),
		newSchema(),
		newPatterns(),
		newCapture(),
	)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
