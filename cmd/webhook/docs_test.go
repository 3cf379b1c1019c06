package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
)

func readProjectFile(path string) string { return string(fixture.Must(os.ReadFile("../../" + path))) }

func TestEveryFlagIsDocumented(t *testing.T) {
	page := readProjectFile("docs/commands.md")
	shared, _, _ := strings.Cut(page, "\n## check")
	for _, command := range []string{"check", "scan", "preflight", "rules", "serve"} {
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

func TestEveryChartValueIsDocumented(t *testing.T) {
	var values map[string]any
	if err := yaml.Unmarshal([]byte(readProjectFile("charts/certlatch/values.yaml")), &values); err != nil {
		t.Fatal(err)
	}
	page := readProjectFile("docs/chart.md")
	documented := func(name string) bool { return strings.Contains(page, "`"+name+"`") }
	for name, value := range values {
		children, _ := value.(map[string]any)
		if len(children) == 0 && !documented(name) {
			t.Errorf("docs/chart.md lacks %s", name)
		}
		for child := range children {
			if !documented(name) && !documented(name+"."+child) {
				t.Errorf("docs/chart.md lacks %s.%s", name, child)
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
