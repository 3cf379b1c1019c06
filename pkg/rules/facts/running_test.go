package facts_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAClusterWithClusterInfoIsKubeadmsOnlyWithItsPods(t *testing.T) {
	for address, want := range map[string]bool{"192.0.2.10:6443": true, "": false} {
		pods := map[string]map[string]facts.Pod{"cp1": {"kube-apiserver": {Address: address}}}
		if got := fixture.Surveyed(fixture.Servers("cp1"), facts.Running{Pods: pods}).MadeByKubeadm(); got != want {
			t.Errorf("with the annotation %q: got %t", address, got)
		}
	}
}

func TestAKubeletConfigOfManyValuesIsNotParsed(t *testing.T) {
	if _, err := facts.ReadKubeletConfig("a: [" + strings.Repeat("0,", 500_000) + "]"); !errors.Is(err, facts.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
