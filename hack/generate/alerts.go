package main

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/pkg/rules"
)

const alertsFile = "charts/certlatch/files/alerts.yaml"

var markedLine = regexp.MustCompile(`(rule[=!]~")[^"]*(".* # rules: (.+))`)

// alerts returns the file with each marked matcher filled in.
func alerts() (string, error) {
	file, err := os.ReadFile(alertsFile)
	return markedLine.ReplaceAllStringFunc(string(file), func(line string) string {
		match := markedLine.FindStringSubmatch(line)
		var ids []string
		for _, info := range rules.All() {
			if slices.Contains(strings.Fields(match[3]), string(info.Alert)) {
				ids = append(ids, info.ID)
			}
		}
		return match[1] + strings.Join(ids, "|") + match[2]
	}), err
}
