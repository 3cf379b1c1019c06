package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

func TestTheFilesOfRepositories(t *testing.T) {
	t.Chdir("testdata/repositories")
	var cases map[string]struct {
		Args                                        []string
		Exit                                        int
		Rule, NotRule, MustPrint, MustNotPrint, Why string
	}
	if err := json.Unmarshal(fixture.Must(os.ReadFile("expected.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for name, want := range cases {
		code, output := certlatch(nil, want.Args...)
		has := func(text string) bool { return text != "" && strings.Contains(output, text) }
		lacks := func(text string) bool { return !strings.Contains(output, text) }
		if code != want.Exit || lacks(want.Rule) || lacks(want.MustPrint) || has(want.NotRule) || has(want.MustNotPrint) {
			t.Errorf("%s: exit %d, want %+v:\n%s", name, code, want, output)
		}
	}
}

// Each case is a repository of its own, and is run in its folder.
func TestWholeRepositories(t *testing.T) {
	const folders = "testdata/repositories/folders/"
	var cases map[string]struct {
		Args, Named                      []string
		Exits                            []int
		Rule, NotRule, MustNotPrint, Why string
	}
	err := json.Unmarshal(fixture.Must(os.ReadFile(folders+"expected.json")), &cases)
	if err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			t.Chdir(folders + name)
			code, output := certlatch(nil, want.Args...)
			has := func(text string) bool { return text != "" && strings.Contains(output, text) }
			lacks := func(text string) bool { return !strings.Contains(output, text) }
			lacksAny := lacks(want.Rule) || slices.ContainsFunc(want.Named, lacks)
			if !slices.Contains(want.Exits, code) || lacksAny || has(want.NotRule) || has(want.MustNotPrint) {
				t.Errorf("exit %d, want %+v:\n%s", code, want, output)
			}
		})
	}
}

func TestABrokenFileShowsInEveryFormat(t *testing.T) {
	t.Chdir(writeTree(t, map[string]string{"a.yaml": " " + fixture.Kubespray("master01"), "b.yaml": "kube_version: 1.34.3\nkube_pods_subnet: 10.0.0.0/16"}))
	for format, want := range map[string]string{
		"text":   "error: not everything could be judged 1 judged, 0 skipped, 1 unreadable",
		"json":   `"verdict": "error", "findings": [], "notChecked": [], "errors": [ { "file": "a.yaml"`,
		"sarif":  `"executionSuccessful": false`,
		"github": "::error file=a.yaml,",
	} {
		if code, output := certlatch(nil, "check", ".", "-o", format); code != 2 || !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
			t.Errorf("%s: exit %d, want 2 with %s:\n%.1500s", format, code, want, output)
		}
	}
}

func TestWithoutClusterInfoNoPairIsTakenForTheFirstNodes(t *testing.T) {
	var nodes []any
	for n, name := range []string{"master01", "master02", "master03"} {
		nodes = append(nodes, fixture.ControlPlaneNode(name, n+1, "v1.34.3"))
	}
	code, output := certlatch(fixture.JSON(nodes), "check", badExample, "--cluster", "-")
	if code != 1 || !strings.Contains(output, "without cluster-info") || strings.Contains(output, "Use /etc") {
		t.Errorf("exit %d:\n%s", code, output)
	}
}
