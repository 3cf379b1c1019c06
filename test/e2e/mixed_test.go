package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// This release was the first with node reports.
const firstWithReports = "0b2ef78"

// releasedBinary builds a released commit, once for each checkout.
func releasedBinary(t *testing.T, commit string) string {
	t.Helper()
	binary := lab.InProject(".tools", "build", "certlatch-"+commit)
	if _, err := os.Stat(binary); err != nil {
		const script = `"$0" -c "safe.directory=$PWD" archive "$1" | tar -x -C "$2" && CGO_ENABLED=0 go build -C "$2" -o "$3" ./cmd/webhook`
		runIn(t, lab.InProject(), "sh", "-c", script, installed(t, "git", "git"), commit, t.TempDir(), binary)
	}
	return binary
}

// testOldAndNewMix has one release's reporter feed the other's webhook, as during an upgrade of the chart.
func (k *kubespray) testOldAndNewMix(t *testing.T) {
	old, current := releasedBinary(t, firstWithReports), lab.Certlatch(t)
	for reporter, webhook := range map[string]string{old: current, current: old} {
		for i, n := range k.nodes {
			lab.Command{Path: reporter, Args: []string{"preflight", "--root", n.root, "--publish", "--node", nameOf(i)}}.Run(t).Must(t)
		}
		server := serve(t, webhook, fixture.Leaf{}, "--kubeconfig="+k.Kubeconfig)
		server.awaitReadiness(t, "ok")
		answer := server.review(t, fixture.Review(fixture.KubeadmConfig(k.healthy), fixture.KubeadmConfig(strings.ReplaceAll(k.healthy, "node-master01", "node-master03"))))
		if answer.Allowed || !strings.Contains(answer.Result.Message, "is missing on master01 and master02") {
			t.Errorf("%s does not go by the reports of %s: %+v", webhook, reporter, answer)
		}
		k.Command(webhook, "scan", "--fail-on=warn").Run(t).Expect(t, 0, "no findings")
	}
}
