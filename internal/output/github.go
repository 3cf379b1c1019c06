package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/certlatch/certlatch/pkg/rules"
)

// With these escapes, nothing in a file's name or a message can end the command or start another.
var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub prints each finding as a workflow command, which GitHub Actions shows on its line of a pull request.
// A file that was skipped gets a notice, and one that could not be read an error.
func GitHub(w io.Writer, o Outcome) error {
	var out strings.Builder
	printable := o.forJSON()
	for _, finding := range printable.Findings {
		fmt.Fprintf(&out, "::%s file=%s,line=%d,title=%s::%s\n",
			severity(finding.Action), escapeProperty.Replace(finding.File), finding.Line,
			escapeProperty.Replace("certlatch "+finding.Rule), escapeData.Replace(finding.Field+": "+finding.Message))
	}
	for i, entry := range printable.NotChecked {
		fmt.Fprintf(&out, "::notice file=%s,title=certlatch not checked::%s\n",
			escapeProperty.Replace(o.NotChecked[i].Subject), escapeData.Replace(entry.Reason+" "+entry.Remedy))
	}
	for _, failure := range printable.Errors {
		file := ""
		if failure.File != "" {
			file = "file=" + escapeProperty.Replace(failure.File) + ","
		}
		fmt.Fprintf(&out, "::error %stitle=certlatch could not judge::%s\n", file, escapeData.Replace(failure.Message))
	}
	if o.Tally != "" {
		fmt.Fprintln(&out, o.Tally)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// severity is what both GitHub and SARIF call an action.
func severity(action rules.Action) string {
	if action == rules.Deny {
		return "error"
	}
	return "warning"
}
