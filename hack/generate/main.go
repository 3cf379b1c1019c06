// Command generate writes what is made from the rule catalogue and the chart's values. Run it from the project's root.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/pkg/rules"
)

func main() {
	generated, err := files()
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range generated {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func files() (map[string]string, error) {
	var ids string
	for _, info := range rules.All() {
		ids += info.ID + "\n"
	}
	alerts, alertsErr := alerts()
	chart, err := chartPage()
	return map[string]string{
		"docs/rules.md": output.Reference(), "docs/chart.md": chart,
		"charts/certlatch/files/rule-ids.txt": ids, alertsFile: alerts,
	}, errors.Join(err, alertsErr)
}

// chartPage replaces the end of docs/chart.md, and keeps what is written above it.
func chartPage() (string, error) {
	const marker = "<!-- Generated from values.yaml by `make docs`. -->\n"
	page, err := os.ReadFile("docs/chart.md")
	if err != nil {
		return "", err
	}
	values, err := os.ReadFile("charts/certlatch/values.yaml")
	if err != nil {
		return "", err
	}
	written, _, found := strings.Cut(string(page), marker)
	if !found {
		return "", fmt.Errorf("docs/chart.md lacks the line %s", marker)
	}
	table, err := valuesTable(values)
	return written + marker + "\n" + table, err
}
