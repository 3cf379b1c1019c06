package output

import (
	"fmt"
	"io"
	"os"
	"strconv"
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

// atLineStart quotes text that would make its line a command to a CI runner.
func atLineStart(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		return strconv.Quote(text)
	}
	return text
}

// writeTable lines up rows whose cells are separated by tabs.
func writeTable(out *strings.Builder, rows []string) {
	// Writes to a strings.Builder cannot fail.
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		first, rest, isRow := strings.Cut(row, "\t")
		if isRow {
			row = atLineStart(first) + "\t" + rest
		}
		_, _ = fmt.Fprintln(table, row)
	}
	_ = table.Flush()
}
