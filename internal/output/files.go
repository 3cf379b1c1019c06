package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Files is what check says of the files that it met, besides its findings.
type Files struct {
	// All are the files that mention a setting which certlatch knows.
	All []File
	// Gaps are the entries of Outcome.NotChecked, with what the text needs to group them.
	Gaps []Gap
}

// File is one file, and how far check got with it.
type File struct {
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
}

// FileStatus is how much of a file was judged.
type FileStatus string

// The statuses. A file that was judged in part or skipped is also under "not checked", and an unreadable one has an error.
const (
	Judged       FileStatus = "judged"
	JudgedInPart FileStatus = "judgedInPart"
	Skipped      FileStatus = "skipped"
	Unreadable   FileStatus = "unreadable"
)

// Gap is something in one file that was not checked.
type Gap struct {
	rule.NotChecked
	// Plural follows a count of files, as in "are templates". Gaps with the same Plural share a line of the text.
	// It is empty if the Reason is not about one file.
	Plural string
}

// jsonFiles holds the keys that check adds to the JSON output.
type jsonFiles struct {
	Files []File `json:"files,omitzero"`
}

func (o Outcome) filesForJSON() jsonFiles { return jsonFiles{o.Files.All} }

// writeFiles ends check's text: one line for each reason why files were not checked, and the tally.
func (o Outcome) writeFiles(out *strings.Builder) {
	if len(o.Files.Gaps) > 0 {
		fmt.Fprintln(out, "Not checked:")
	}
	for _, group := range groupByReason(o.Files.Gaps) {
		fmt.Fprintln(out, "  -", describeGaps(group))
	}
	fmt.Fprintln(out, o.Tally)
}

func groupByReason(gaps []Gap) [][]Gap {
	var groups [][]Gap
	for _, gap := range gaps {
		i := slices.IndexFunc(groups, func(group []Gap) bool {
			return group[0].Plural == gap.Plural && (gap.Plural != "" || group[0].Reason == gap.Reason)
		})
		if i < 0 {
			groups = append(groups, []Gap{gap})
		} else {
			groups[i] = append(groups[i], gap)
		}
	}
	return groups
}

// namesPerReason is how many files a line names.
const namesPerReason = 5

func describeGaps(group []Gap) string {
	first := group[0]
	var names []string
	for _, gap := range group {
		names = append(names, text.Printable(gap.Subject))
	}
	// The gaps of one file follow one another.
	names = slices.Compact(names)
	if len(names) == 1 || first.Plural == "" {
		return text.Line(strings.TrimSpace(first.Reason + " " + first.Remedy))
	}
	count := len(names)
	if count > namesPerReason {
		names = append(names[:namesPerReason], fmt.Sprintf("%d more, which -o json lists", count-namesPerReason))
	}
	return fmt.Sprintf("%d files %s: %s. %s", count, first.Plural, text.Join(names), first.Remedy)
}
