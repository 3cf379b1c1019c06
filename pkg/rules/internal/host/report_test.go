package host_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAReportThatIsCutKeepsTheConfiguredPairAndSharedNames(t *testing.T) {
	kept := []string{"ca.pem", "node-zeta.pem", "node-zeta-key.pem", "shared.pem"}
	listing := node.Directory{}
	for _, name := range kept {
		listing[name] = node.File{}
	}
	for n := range 1500 {
		listing[fmt.Sprintf("node-worker%04d.pem", n)] = node.File{}
	}
	snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("zeta")))
	snapshot.Directories = map[string]node.Directory{"/etc/ssl/etcd/ssl": listing}

	report := facts.ParseReport(rules.Report(snapshot, nil, time.Now()).Encode())
	for _, name := range kept {
		if _, presence := report.Lookup(etcdDir+name, time.Now()); presence != facts.Present || !report.IsPartial() {
			t.Errorf("%s: got %d, and partial is %t", name, presence, report.IsPartial())
		}
	}
}
