// Command releases writes the table of internal/model/releases. Run it with make releases.
//
// Its arguments are a directory of programs such as kube-scheduler-1.34, and then the minors, the oldest first.
// documented.yaml fills in the releases of which there is no program.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/hack/releases/ask"
)

const (
	documentedFile = "hack/releases/documented.yaml"
	tableFile      = "internal/model/releases/table.csv"
)

var components = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy"}

// release is what the real programs of one version answered, by component.
type release struct {
	version *version.Version
	answers map[string]ask.Answer
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: releases DIRECTORY MINOR...")
	}
	if err := generate(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("releases: ", err)
	}
}

func generate(dir string, minors []string) error {
	docs, err := readDocumented(documentedFile)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "certlatch-releases-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	var run []release
	var previous release
	gates := docs.HiddenGates
	for _, minor := range minors {
		next, err := askRelease(dir, minor, scratch, previous, gates)
		if err != nil {
			return err
		}
		run = append(run, next)
		// A finished gate or a deprecated flag leaves the help, and is still accepted for some releases.
		previous, gates = next, nil
		for _, answer := range next.answers {
			gates = append(gates, answer.Gates...)
		}
	}

	table, err := tabulate(run, docs)
	if err != nil {
		return err
	}
	return os.WriteFile(tableFile, table, 0o644)
}

// askRelease also tries the flags of the previous release, and these gates.
func askRelease(dir, minor, scratch string, previous release, gates []string) (release, error) {
	program := func(component string) ask.Program {
		return ask.Program{Path: filepath.Join(dir, component+"-"+minor), Scratch: scratch}
	}
	number, err := program("kube-apiserver").Version()
	if err != nil {
		return release{}, err
	}
	log.Print("Asking ", number)

	// A gate that starts out as deprecated is in no release's help.
	reported, err := program("kube-controller-manager").GatesInMetrics()
	if err != nil {
		return release{}, err
	}
	result := release{version.MustParse(number), map[string]ask.Answer{}}
	for _, component := range components {
		hints := ask.Answer{Flags: previous.answers[component].Flags, Gates: slices.Concat(gates, reported)}
		result.answers[component], err = program(component).Accepts(hints)
		if err != nil {
			return release{}, fmt.Errorf("%s: %w", number, err)
		}
	}
	return result, nil
}
