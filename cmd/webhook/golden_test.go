package main

import (
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

// The texts of scan and fix are beside their packages, because those commands need a cluster.
func TestTextOfEachCommand(t *testing.T) {
	drifted := rootRunning(t, "kube-controller-manager", "--pod-eviction-timeout=1m", "--bind-address=0.0.0.0")
	for name, command := range map[string]string{
		"check-denied":  "check " + badExample + " --old " + goodExample + " " + clusterExample,
		"check-allowed": "check " + goodExample + " " + clusterExample,
		"preflight":     "preflight --offline --to next --config - --root " + drifted,
		"rules":         "rules",
	} {
		_, output := certlatch(storedOn("v1.26.3", ""), strings.Fields(command)...)
		fixture.ExpectGolden(t, name, output)
	}
}
