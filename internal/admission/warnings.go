package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// The API server may cut a warning at 256 characters, and drops those after the first 4,096.
const (
	maxWarningBytes = 255
	maxTotalBytes   = 4096 - maxWarningBytes
)

// warnings returns the findings in a form that reaches the client whole.
func warnings(findings []rules.Wording) []string {
	findings = gravestFirst(findings)

	var all []string
	total := 0
	for i, finding := range findings {
		// The API server drops a repeated warning, so the field keeps continuations apart.
		lines := wrap(finding.String(), text.Clip(finding.Field, 60)+": ... ")
		for _, line := range lines {
			total += len(line)
		}
		if total > maxTotalBytes {
			rest := fmt.Sprintf("certlatch has %d more findings on this write; certlatch check shows them", len(findings)-i)
			return append(all, rest)
		}
		all = append(all, lines...)
	}
	return all
}

// gravestFirst orders the findings so that the least important are the ones that do not fit.
func gravestFirst(findings []rules.Wording) []rules.Wording {
	var waived, stored, plain []rules.Wording
	for _, finding := range findings {
		switch finding.Waiver {
		case "":
			plain = append(plain, finding)
		case rules.AlreadyStored:
			stored = append(stored, finding)
		default:
			waived = append(waived, finding)
		}
	}
	return slices.Concat(waived, stored, plain)
}

// wrap splits a line that is too long for one warning, between sentences where it can.
func wrap(line, continuation string) []string {
	var lines []string
	for len(line) > maxWarningBytes {
		head := line[:maxWarningBytes]
		cut := strings.LastIndex(head, ". ") + 1
		if cut < maxWarningBytes/3 {
			cut = strings.LastIndex(head, " ")
		}
		if cut < maxWarningBytes/3 {
			cut = len(strings.TrimSuffix(text.Clip(line, maxWarningBytes), "..."))
		}
		lines, line = append(lines, line[:cut]), continuation+strings.TrimSpace(line[cut:])
	}
	return append(lines, line)
}
