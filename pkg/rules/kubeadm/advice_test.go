package kubeadm

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAdviceOffersOnlyAPairThatNoNodeLacks(t *testing.T) {
	const both = "node-master01 node-master03"
	for _, test := range []struct {
		name    string
		reports []string
		strict  bool
		// repair is the certificate's name, with a question mark if it is inferred.
		repair, says string
	}{
		{"no reports", []string{"?", "?", "?"}, false, "node-master01.pem?", "only to nodes that joined while it was stored"},
		{"some reports", []string{"node-master01", "?", both}, false, "node-master01.pem?", "preflight --publish"},
		{"all reports", []string{"node-master01", "node-master01", both}, false, "node-master01.pem", "which every control-plane node reports"},
		{"a shared name first", []string{"z node-master01", "z node-master01", "z " + both}, false, "z.pem", ""},
		{"an administrator's pair last", []string{"admin-master01 node-x", "admin-master01 node-x", "admin-master01 node-x"}, false, "node-x.pem", ""},
		{"not an expired one", []string{"client node-master01", "client! node-master01", "client " + both}, false, "node-master01.pem", ""},
		{"a late joiner", []string{"node-master01", "node-master01", both, "node-master03 node-master04"}, false, "",
			"No pair is reported by every control-plane node. Copy /etc/ssl/etcd/ssl/node-master03.pem and /etc/ssl/etcd/ssl/node-master03-key.pem from master03 to master01 and master02."},
		{"a late joiner alone reports", []string{"?", "?", "?", "node-master03"}, false, "", "from master04 to master01, master02 and master03"},
		{"nobody has the stored pair", []string{"node-master01", "node-master01", ""}, false, "", "from master01 to master03, then store that pair."},
		{"the policy trusts no node's pair", []string{"node-master01", "node-master01", both}, true, "", "Use a path that is the same"},
	} {
		env := rule.Env{Facts: fixture.Reporting(fixture.Founded, test.reports...), Now: time.Now(), Kubeadm: rule.KubeadmPolicy{TrustFoundingNode: !test.strict}}
		finding := etcdCertNodeSpecific.State(Summarize(fixture.KubeadmConfig(fixture.Kubespray("master03"))), env)[0]
		_, repair := path.Split(finding.Repair.To)
		if repair != "" && !finding.Repair.Proven {
			repair += "?"
		}
		if repair != test.repair || !strings.Contains(finding.Message, test.says) || finding.PairedRepair.To != strings.Replace(finding.Repair.To, ".pem", "-key.pem", 1) {
			t.Errorf("%s: got %+v", test.name, finding)
		}
	}
}

func TestAdvicePassesOverAPairThatExpiresSoon(t *testing.T) {
	const pairs = "a-retired client node-master03"
	env := rule.Env{Facts: fixture.Reporting(fixture.Founded, pairs, pairs, pairs), Now: time.Now()}
	for _, node := range env.Facts.ControlPlane() {
		files := node.Report.Directories["/etc/ssl/etcd/ssl"].Files
		retired := files["a-retired.pem"]
		retired.Expires = env.Now.Add(time.Hour)
		files["a-retired.pem"] = retired
	}
	best := mostWidespread(reportedPairs("/etc/ssl/etcd/ssl", env), env)
	if best.cert != "/etc/ssl/etcd/ssl/client.pem" {
		t.Errorf("chose %s, want client.pem", best.cert)
	}
}

func TestNoRepairIsGuessedWhereTheInventoryMayUseOtherNames(t *testing.T) {
	env := rule.Env{Facts: fixture.Facts("master01", "master02", "master03"), Now: time.Now(), Kubeadm: rule.KubeadmPolicy{TrustFoundingNode: true}}
	for stem, want := range map[string]string{
		"member-etcd1": "", "admin-etcd1": "", "node-cp3": "", "member-master03": "/etc/ssl/etcd/ssl/node-master01.pem",
		"node-master03.example.com": "", "node-192.0.2.12": "", "node-Master03": "",
	} {
		finding := etcdCertNodeSpecific.State(Summarize(fixture.KubeadmConfig(replace(founders, "node-master01", stem))), env)[0]
		if finding.Repair.To != want || !strings.Contains(finding.Message, "node-master01.pem") {
			t.Errorf("%s: got %+v", stem, finding)
		}
	}
}

func TestAnInferredRepairSpellsTheFounderAsTheStoredPathSpellsItsNode(t *testing.T) {
	env := rule.Env{Facts: fixture.Facts("cp1.example.com", "cp2.example.com"), Now: time.Now(), Kubeadm: rule.KubeadmPolicy{TrustFoundingNode: true}}
	for stored, want := range map[string]string{"cp2": "node-cp1.pem", "cp2.example.com": "node-cp1.example.com.pem"} {
		finding := etcdCertNodeSpecific.State(Summarize(fixture.KubeadmConfig(fixture.Kubespray(stored))), env)[0]
		if path.Base(finding.Repair.To) != want {
			t.Errorf("%s: got %+v", stored, finding)
		}
	}
}
