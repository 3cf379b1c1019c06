package output

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Catalogue lists every rule on one line.
func Catalogue() string {
	var out strings.Builder
	for _, group := range rules.Catalogue() {
		rows := []string{group.Title}
		for _, info := range group.Rules {
			rows = append(rows, "  "+info.ID+"\t"+levels(info)+"\t"+info.Summary)
		}
		writeTable(&out, rows)
		out.WriteString("\n")
	}
	return out.String() + "certlatch rules ID explains one.\n"
}

// Explain describes one rule.
func Explain(info rule.Info) string {
	return fmt.Sprintf("%s (%s)\n\n%s\n\n%s\n", info.ID, levels(info), info.Summary, info.Doc)
}

// Reference returns docs/rules.md, which has the same pages as Explain.
func Reference() string {
	var out strings.Builder
	out.WriteString("# Rules\n\n<!-- Generated from the rules' own files by `make docs`. -->\n\n" +
		"`certlatch rules ID` prints each of these pages. [Concepts](concepts.md) says how to change a rule's level.\n")
	for _, group := range rules.Catalogue() {
		fmt.Fprintf(&out, "\n## %s\n", group.Title)
		for _, info := range group.Rules {
			fmt.Fprintf(&out, "\n### %s\n\n*%s.* %s\n\n%s\n", info.ID, levels(info), asMarkdown(info.Summary), asMarkdown(info.Doc))
		}
	}
	return out.String()
}

var upstreamLink = regexp.MustCompile(`^- (.+): (https://\S+)$`)

func asMarkdown(page string) string {
	lines := strings.Split(page, "\n")
	for i, line := range lines {
		if isCode := strings.HasPrefix(line, "    "); !isCode {
			// Two stars in a paragraph would set the text between them in italics.
			lines[i] = upstreamLink.ReplaceAllString(strings.ReplaceAll(line, "*", `\*`), "- [$1]($2)")
		}
	}
	return strings.Join(lines, "\n")
}

func levels(info rule.Info) string {
	names := make([]string, len(info.Levels))
	for i, level := range info.Levels {
		names[i] = string(level)
	}
	return strings.Join(names, ", ")
}
