package main

import (
	"fmt"
	"os"
	"strings"

	"sigs.k8s.io/yaml"
)

// documented is documented.yaml, which explains its keys.
type documented struct {
	HiddenGates names             `json:"hiddenGates"`
	Kubernetes  map[uint]changes  `json:"kubernetes"`
	Etcd        map[uint]names    `json:"etcd"`
	Successors  map[string]string `json:"successors"`
}

// changes are those of one release that was not run.
type changes struct {
	Added   namesByKind `json:"added"`
	Removed namesByKind `json:"removed"`
	// RemovedFlagsOf is by component.
	RemovedFlagsOf map[string]names `json:"removedFlagsOf"`
	LockedTrue     names            `json:"lockedTrue"`
	LockedFalse    names            `json:"lockedFalse"`
}

// namesByKind has the keys flag, gate and plugin.
type namesByKind map[string]names

// names are written as words, which keeps the file short.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var words string
	err := yaml.Unmarshal(data, &words)
	*n = strings.Fields(words)
	return err
}

func readDocumented(file string) (documented, error) {
	var docs documented
	data, err := os.ReadFile(file)
	if err != nil {
		return docs, err
	}
	if err := yaml.UnmarshalStrict(data, &docs); err != nil {
		return docs, fmt.Errorf("%s: %w", file, err)
	}
	return docs, nil
}
