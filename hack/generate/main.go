// Command generate writes the files that are made from the rule catalogue. Run it from the project's root.
package main

import (
	"log"
	"os"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/rules"
)

func main() {
	for path, content := range files() {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func files() map[string]string {
	var ids string
	for _, group := range rules.Catalogue() {
		for _, info := range group.Rules {
			ids += info.ID + "\n"
		}
	}
	return map[string]string{"docs/rules.md": report.Reference(), "charts/certlatch/files/rule-ids.txt": ids}
}
