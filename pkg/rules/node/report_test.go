package node

import (
	"fmt"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAReportThatIsCutKeepsTheConfiguredPairAndSharedNames(t *testing.T) {
	kept := []string{"ca.pem", "node-zeta.pem", "node-zeta-key.pem", "shared.pem"}
	listing := Directory{}
	for _, name := range kept {
		listing[name] = File{}
	}
	for n := range 1500 {
		listing[fmt.Sprintf("node-worker%04d.pem", n)] = File{}
	}
	snapshot := fixture.Must(NewSnapshot(fixture.Kubespray("zeta")))
	snapshot.Directories = map[string]Directory{"/etc/ssl/etcd/ssl": listing}

	report := nodereport.Parse(snapshot.Report(time.Now()).Encode())
	for _, name := range kept {
		if _, presence := report.Lookup(etcdDir+name, time.Now()); presence != nodereport.Present || !report.IsPartial() {
			t.Errorf("%s: got %d, and partial is %t", name, presence, report.IsPartial())
		}
	}
}
