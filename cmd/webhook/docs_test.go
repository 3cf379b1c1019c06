package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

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
	_, example, _ := strings.Cut(readProjectFile("README.md"), "$ bin/certlatch check ")
	example, _, _ = strings.Cut(example, "\n...\n")
	arguments, shown, _ := strings.Cut(example, "\n")
	t.Chdir("../..")

	code, output := certlatch(nil, strings.Fields("check "+arguments)...)
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if code != 1 || shown == "" || !strings.HasPrefix(unwrapped(output), unwrapped(shown)) {
		t.Errorf("README.md shows:\n%s\nbut the command exits with %d and prints:\n%s", shown, code, output)
	}
}

func TestEveryAlertHasADescriptionAndARunbookEntry(t *testing.T) {
	var alerts struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations struct{ Description, Runbook string }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(readProjectFile("charts/certlatch/files/alerts.yaml")), &alerts); err != nil {
		t.Fatal(err)
	}
	for _, rule := range alerts.Groups[0].Rules {
		if rule.Annotations.Description == "" || rule.Annotations.Runbook != "docs/on-call.md#"+strings.ToLower(rule.Alert) || !leadsSomewhere(rule.Annotations.Runbook) {
			t.Errorf("%+v", rule)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := slices.Concat(fixture.Must(filepath.Glob("../../*.md")), fixture.Must(filepath.Glob("../../docs/*.md")))
	for _, page := range pages {
		page = strings.TrimPrefix(page, "../../")
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(readProjectFile(page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if strings.HasPrefix(link[1], "#") {
				target = page + link[1]
			}
			if !leadsSomewhere(target) {
				t.Errorf("%s links to %s", page, link[1])
			}
		}
	}
}

// leadsSomewhere takes a path from the project's root, perhaps with a heading's anchor.
func leadsSomewhere(link string) bool {
	file, anchor, _ := strings.Cut(link, "#")
	content, err := os.ReadFile("../../" + file)
	if err != nil || anchor == "" {
		return err == nil
	}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(content), -1) {
		if regexp.MustCompile(`[^a-z0-9-]`).ReplaceAllString(strings.ToLower(strings.ReplaceAll(heading[1], " ", "-")), "") == anchor {
			return true
		}
	}
	return false
}
