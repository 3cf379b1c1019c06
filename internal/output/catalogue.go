package output

import (
	"fmt"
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

// Reference returns docs/rules.md.
func Reference() string {
	// In Markdown, two stars in a paragraph would set the text between them in italics.
	escape := strings.NewReplacer("*", `\*`).Replace

	var out strings.Builder
	out.WriteString("# Rules\n\n<!-- Generated from the rules' own files by `make docs`. -->\n\n" +
		"[Concepts](concepts.md) says when a denial becomes a warning, and how to change a rule's level. `certlatch rules` lists them all.\n")
	for _, group := range rules.Catalogue() {
		fmt.Fprintf(&out, "\n## %s\n", group.Title)
		for _, info := range group.Rules {
			fmt.Fprintf(&out, "\n### %s\n\n*%s.* %s\n\n%s\n", info.ID, levels(info), escape(info.Summary), escape(info.Doc))
		}
	}
	return out.String()
}

func levels(info rule.Info) string {
	names := make([]string, len(info.Levels))
	for i, level := range info.Levels {
		names[i] = string(level)
	}
	return strings.Join(names, ", ")
}
