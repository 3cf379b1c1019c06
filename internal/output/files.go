package output

import (
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// Files is what check says of the files that it met, besides its findings.
type Files struct{}

// jsonFiles holds the keys that check adds to the JSON output.
type jsonFiles struct{}

func (o Outcome) filesForJSON() jsonFiles { return jsonFiles{} }

// writeFiles ends check's text: what was not checked, and how much was.
func (o Outcome) writeFiles(out *strings.Builder) {
	if len(o.NotChecked) > 0 {
		fmt.Fprintln(out, "Not checked:")
	}
	for _, entry := range o.NotChecked {
		fmt.Fprintln(out, "  -", text.Line(strings.TrimSpace(entry.Reason+" "+entry.Remedy)))
	}
	fmt.Fprintln(out, o.Tally)
}
