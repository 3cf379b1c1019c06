package node

import (
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestEtcdGetsMoreTimeWhileAnUpgradeReplacesItsMembers(t *testing.T) {
	etcd := func(image string) map[string]facts.Pod {
		pod := fixture.Pod(nil)
		pod.Image = image
		return map[string]facts.Pod{kubeadmconfig.Etcd: pod}
	}
	for name, test := range map[string]struct {
		manifest, otherMirror string
		isLonger              bool
	}{
		"no upgrade":              {"etcd:3.5", "etcd:3.5", false},
		"this node is upgraded":   {"etcd:3.6", "etcd:3.5", true},
		"another one is upgraded": {"etcd:3.5", "etcd:3.6", true},
	} {
		mirrors := map[string]map[string]facts.Pod{"a": etcd("etcd:3.5"), "b": etcd(test.otherMirror)}
		known := fixture.Surveyed(fixture.Servers("a", "b"), facts.Running{Pods: mirrors})
		r := &reader{Snapshot: &node.Snapshot{Pods: etcd(test.manifest), Facts: known}}
		if got := r.patience(time.Minute); got > time.Minute != test.isLonger {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
