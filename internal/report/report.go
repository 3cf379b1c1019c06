// Package report prints verdicts and the rule catalogue, for people and for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Result is what check, scan and preflight print as JSON.
type Result struct {
	Verdict  rules.Action    `json:"verdict"`
	Findings []rules.Finding `json:"findings"`
	// Cluster comes only from scan.
	Cluster *Cluster `json:"cluster,omitempty"`
}

// NewResult wraps a verdict.
func NewResult(verdict rules.Verdict) Result {
	return Result{Verdict: verdict.Action(), Findings: append([]rules.Finding{}, verdict...)}
}

// JSON prints any value, indented.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Text prints a Result with one finding to a line.
func Text(w io.Writer, result Result) error {
	var out strings.Builder
	if result.Cluster != nil {
		result.Cluster.writeTo(&out)
	}
	paint, counts := painter(w), map[rules.Action]int{}
	for _, finding := range result.Findings {
		counts[finding.Action]++
		fmt.Fprintf(&out, "%s %s: %s\n", paint(finding.Action), finding.Object, finding)
	}
	if len(result.Findings) == 0 {
		fmt.Fprintf(&out, "%s: no findings\n", paint(rules.Allow))
	} else {
		fmt.Fprintf(&out, "\n%d denied, %d warned\n", counts[rules.Deny], counts[rules.Warn])
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// painter uses colour only on a terminal, and not where NO_COLOR is set.
func painter(w io.Writer) func(rules.Action) string {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return func(action rules.Action) string { return string(action) }
	}
	colours := map[rules.Action]int{rules.Deny: 31, rules.Allow: 32, rules.Warn: 33}
	return func(action rules.Action) string { return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", colours[action], action) }
}
