package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

func readProjectFile(path string) string { return string(fixture.Must(os.ReadFile("../../" + path))) }

func TestEveryFlagIsDocumented(t *testing.T) {
	page := readProjectFile("docs/commands.md")
	shared, _, _ := strings.Cut(page, "\n## check")
	for _, command := range []string{"check", "scan", "fix", "preflight", "rules", "serve"} {
		_, section, _ := strings.Cut(page, "\n## "+command+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		_, help := certlatch(nil, command, "--help")
		_, flags, _ := strings.Cut(help, "\nFlags:")
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(flags, -1) {
			if flag != "--help" && !strings.Contains(shared+section, "`"+flag) {
				t.Errorf("docs/commands.md lacks %s %s", command, flag)
			}
		}
	}
}

func TestTheReadmeShowsARealDenial(t *testing.T) {
	_, output := certlatch(nil, "check", badExample, clusterExample, "-o", "json")
	var report struct{ Findings []struct{ Message string } }
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		t.Fatal(err)
	}
	denial := report.Findings[0].Message
	if !strings.Contains(strings.Join(strings.Fields(readProjectFile("README.md")), " "), denial) {
		t.Errorf("README.md lacks: %s", denial)
	}
}
