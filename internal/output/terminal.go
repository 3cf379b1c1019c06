package output

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/certlatch/certlatch/pkg/rules"
)

// IsTerminal reports whether the writer is a terminal that takes escape codes.
func IsTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// painter uses colour only on a terminal, and not where NO_COLOR is set.
func painter(w io.Writer) func(rules.Action) string {
	if !IsTerminal(w) || os.Getenv("NO_COLOR") != "" {
		return func(action rules.Action) string { return string(action) }
	}
	colours := map[rules.Action]int{rules.Deny: 31, rules.Allow: 32, rules.Warn: 33}
	return func(action rules.Action) string { return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", colours[action], action) }
}

// writeTable lines up rows whose cells are separated by tabs.
func writeTable(out *strings.Builder, rows []string) {
	// Writes to a strings.Builder cannot fail.
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n"))
	_ = table.Flush()
}
