package main

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/hack/releases/ask"
	"github.com/certlatch/certlatch/internal/model/releases"
)

func scheduler(number, gates string, locks map[string]bool) release {
	return release{version.MustParse(number), map[string]ask.Answer{"kube-scheduler": {Gates: strings.Fields(gates), Locks: locks}}}
}

func TestDocumentsFillTheGapsBetweenPrograms(t *testing.T) {
	run := []release{scheduler("1.25.3", "Dated Kept Undated", nil), scheduler("1.29.4", "Kept New", map[string]bool{"Kept": false})}
	table, err := tabulate(run, documented{
		Kubernetes: map[uint]changes{27: {Removed: namesByKind{"gate": {"Dated"}}}, 30: {LockedTrue: names{"New"}}},
		Etcd:       map[uint]names{6: {"old"}},
		Successors: map[string]string{"old": "new"},
	})
	const want = heading + `run,1.25.3,,,,,,
run,1.29.4,,,,,,
flag,old,etcd,,6,,,new
gate,Dated,kube-scheduler,,27,,,
gate,Kept,kube-scheduler,,,29,false,
gate,New,kube-scheduler,29,,30,true,
gate,Undated,kube-scheduler,,29,,,
`
	if err != nil || string(table) != want {
		t.Errorf("%v:\n%s", err, table)
	}
}

func TestDocumentsThatAProgramContradictsAreRefused(t *testing.T) {
	run := []release{scheduler("1.25.3", "Kept", nil), scheduler("1.29.4", "Kept", nil)}
	for want, documents := range map[string]changes{
		"it went in 1.27":                {Removed: namesByKind{"gate": {"Kept"}}},
		"not locked to true":             {LockedTrue: names{"Kept"}},
		"no component has the gate Kepd": {LockedFalse: names{"Kepd"}},
	} {
		if _, err := tabulate(run, documented{Kubernetes: map[uint]changes{27: documents}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheTableHasTheDocumentedRemovals(t *testing.T) {
	docs, err := readDocumented("../../" + documentedFile)
	if err != nil {
		t.Fatal(err)
	}
	for minor, documents := range docs.Kubernetes {
		for kind, list := range documents.Removed {
			for _, name := range list {
				removed := false
				for _, component := range components {
					entry, _ := releases.Lookup(component, releases.Kind(kind), name)
					removed = removed || entry.Until == minor
				}
				if !removed {
					t.Errorf("the table does not remove %s in 1.%d: run make releases", name, minor)
				}
			}
		}
	}
}
