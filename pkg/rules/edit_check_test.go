package rules_test

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/test/fixture"
)

const m01, m01AndM03 = "node-master01", "node-master01 node-master03"

// These change what the nth server, counted from 1, reports or is.
func lapsed(n int) func([]facts.Server) {
	return func(servers []facts.Server) { servers[n-1].Report.Time = time.Now().Add(-40 * fixture.Day) }
}

func expiredSince(n int, stem string) func([]facts.Server) {
	return func(servers []facts.Server) {
		servers[n-1].Report.Time = time.Now().Add(-10 * fixture.Day)
		fixture.FilesIn(servers[n-1])[stem+".pem"] = facts.File{Expires: time.Now().Add(-fixture.Day), Key: stem + "-key.pem"}
	}
}

func fromAnotherCA(n int, stem string) func([]facts.Server) {
	return func(servers []facts.Server) {
		fixture.FilesIn(servers[n-1])[stem+".pem"] = facts.File{Expires: time.Now().Add(365 * fixture.Day)}
	}
}

func foundFaulty(n int, config string) func([]facts.Server) {
	return func(servers []facts.Server) {
		const id, field = "etcd-cert-unusable", "etcd.external.certFile"
		info, _ := rules.Lookup(id)
		servers[n-1].Report.Findings = []facts.ReportedFinding{{Rule: id, Level: "deny", Field: field, ConfigDigest: host.ConfigDigest(info, field, kubeadmconfig.Read(config))}}
	}
}

func down(n int) func([]facts.Server) {
	return func(servers []facts.Server) {
		servers[n-1].NotReady, servers[n-1].Report.Time = true, time.Now().Add(-20*fixture.Day)
	}
}

func reporting(change func([]facts.Server), lists ...string) facts.Facts {
	known := fixture.Reporting(fixture.Founded, lists...)
	if change == nil {
		return known
	}
	return fixture.Changed(known, fixture.Founded, change)
}

func onStored(policy rules.Policy, text string, known facts.Facts) rules.Results {
	stored := rules.FromConfigMap(fixture.WrittenBy("kubeadm", fixture.KubeadmConfig(text)))
	return rules.EvaluateCluster(policy, rules.ClusterState{Facts: known, Objects: []*rules.Object{stored}}, time.Now()).Results.On(stored.Ref)
}

// repairIn returns the certificate's name, with a question mark if it is inferred.
func repairIn(results rules.Results) string {
	if len(results) == 0 || results[0].Repair.To == "" {
		return ""
	}
	if results[0].Repair.Proven {
		return path.Base(results[0].Repair.To)
	}
	return path.Base(results[0].Repair.To) + "?"
}

func TestARepairIsOfferedOnlyIfNothingSpeaksAgainstIt(t *testing.T) {
	aliases := func(servers []facts.Server) {
		for _, alias := range []string{"./", "././", "../ssl/"} {
			fixture.FilesIn(servers[0])[alias+"client.pem"] = facts.File{Expires: time.Now().Add(365 * fixture.Day), Key: "client-key.pem"}
		}
	}
	retiring := func(servers []facts.Server) {
		fixture.FilesIn(servers[1])["a-retired.pem"] = facts.File{Expires: time.Now().Add(time.Hour), Key: "a-retired-key.pem"}
	}
	partial := func(servers []facts.Server) {
		servers[1].Report.Directories[path.Clean(fixture.EtcdDir)] = facts.Directory{Files: fixture.FilesIn(servers[1])}
	}
	for _, test := range []struct {
		name, policy string
		known        facts.Facts
		repair, says string
	}{
		{"no reports", "", reporting(nil, "?", "?", "?"), "node-master01.pem?", "so the others probably have it"},
		{"some reports", "", reporting(nil, m01, "?", m01AndM03), "node-master01.pem?", "preflight --publish"},
		{"all reports", "", reporting(nil, m01, m01, m01AndM03), "node-master01.pem", "Every control-plane node reports"},
		{"a shared name first", "", reporting(nil, "shared "+m01, "shared "+m01, "shared "+m01AndM03), "shared.pem", ""},
		{"not another program's", "", reporting(nil, "prometheus "+m01, "prometheus "+m01, "prometheus "+m01AndM03), "node-master01.pem", ""},
		{"a Node that is younger than the last write", "", reporting(func(s []facts.Server) { s[3].Created = time.Now().Add(time.Minute) }, "?", "?", "?", "?"), "", "master04 may have joined while"},
		{"an administrator's pair last", "", reporting(nil, "admin-master01 node-x", "admin-master01 node-x", "admin-master01 node-x"), "node-x.pem", ""},
		{"not an expired one", "", reporting(nil, "client "+m01, "client! "+m01, "client "+m01AndM03), "node-master01.pem", ""},
		{"not one that expires soon", "", reporting(retiring, "a-retired client", "a-retired client", "a-retired client"), "client.pem", ""},

		{"a late joiner", "", reporting(nil, m01, m01, m01AndM03, "node-master03 node-master04"), "",
			"A path must be the same"},
		{"a late joiner alone reports", "", reporting(nil, "?", "?", "?", "node-master03"), "", "master04 does not have it."},
		{"nobody has the stored pair", "", reporting(nil, m01, m01, ""), "", "A path must be the same"},
		{"the policy trusts no node's pair", "kubeadm: {trustFoundingNode: false}", reporting(nil, m01, m01, m01AndM03), "", "A path must be the same"},
		{"one node lists a name three times", "", reporting(aliases, "client", "", "node-master03"), "", "A path must be the same"},
		{"a lapsed report lacks it", "", reporting(lapsed(2), m01, "", "?"), "", "Do not store /etc/ssl/etcd/ssl/node-master01.pem instead: master02 lacked it in its last report"},
		{"its expiry has passed", "", reporting(expiredSince(3, m01), m01, m01, m01AndM03), "", "master03 reported that its copy would expire on"},
		{"it is from another CA", "", reporting(fromAnotherCA(3, m01), m01, "?", m01AndM03), "", "master03 reported that it cannot use its copy"},
		{"a node found fault with it", "rules: {etcd-cert-unusable: off}", reporting(foundFaulty(2, good), m01, m01, m01AndM03), "", "master02 reported that it cannot use"},
		{"a guess for what a node reports", "", reporting(partial, m01, "node-master03", "?"), "", "master02 reports the stored"},
	} {
		t.Run(test.name, func(t *testing.T) {
			results := onStored(fixture.Must(rules.ParsePolicy([]byte(test.policy))), bad, test.known)
			first := results[0]
			if repairIn(results) != test.repair || !strings.Contains(first.Advice, test.says) {
				t.Errorf("got %q: %s", repairIn(results), first.Worded().Message)
			}
			if first.PairedRepair.To != strings.Replace(first.Repair.To, ".pem", "-key.pem", 1) {
				t.Errorf("got %+v", first.Finding)
			}
		})
	}
}

func TestAPairThatAllOtherNodesReportIsNoFault(t *testing.T) {
	if results := onStored(rules.DefaultPolicy(), bad, reporting(nil, m01AndM03, m01AndM03, "?")); len(results) > 0 {
		t.Errorf("got %v", results.Worded())
	}
	if results := onStored(rules.DefaultPolicy(), bad, reporting(lapsed(3), m01AndM03, m01AndM03, m01)); results.Action() != rules.Deny {
		t.Errorf("where its own node lacked it: %v", results.Worded())
	}
}

func TestAPairThatEveryAPIServerRunsWithIsNoFault(t *testing.T) {
	for stems, denies := range map[[3]string]bool{{"node-master03", "node-master03", "node-master03"}: false, {m01, "node-master03", "node-master03"}: true} {
		servers, running := fixture.Servers("master01", "master02", "master03"), facts.Running{Pods: map[string]map[string]facts.Pod{}}
		for i, server := range servers {
			pod := fixture.Pod(map[string]string{"etcd-certfile": fixture.EtcdDir + stems[i] + ".pem", "etcd-keyfile": fixture.EtcdDir + stems[i] + "-key.pem"})
			running.Pods[server.Name] = map[string]facts.Pod{kubeadmconfig.APIServer: pod}
		}
		if results := onStored(rules.DefaultPolicy(), bad, fixture.Surveyed(servers, running)); results.Denies() != denies {
			t.Errorf("%v: got %v", stems, results.Worded())
		}
	}
}

func TestWhatWasDeletedMayComeBackWithItsFaults(t *testing.T) {
	for deleted, denies := range map[string]bool{bad: false, good: true} {
		cluster := rules.Cluster{Facts: threeMasters.Facts, Deleted: config(deleted)}
		if results := rules.Evaluate(rules.DefaultPolicy(), rules.Write{Proposed: config(bad)}, cluster, time.Now()); results.Denies() != denies {
			t.Errorf("got %v", results.Worded())
		}
	}
}

func TestNothingIsInferredWithoutClusterInfo(t *testing.T) {
	// The founder was created again, so master02 is the oldest Node.
	recreated := func(servers []facts.Server) { servers[0].Created = time.Now() }
	state := rules.ClusterState{Facts: fixture.Missing(fixture.Changed(threeMasters.Facts, time.Time{}, recreated), facts.DiscoveryInfo), Objects: []*rules.Object{config(good)}}
	results := rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now()).Results
	if repairIn(results) != "" || !strings.Contains(results[0].Advice, "without cluster-info") {
		t.Errorf("got %v", results.Worded())
	}
}

func TestNoRepairIsGuessedWhereTheInventoryMayUseOtherNames(t *testing.T) {
	for stem, want := range map[string]string{
		"member-etcd1": "", "admin-etcd1": "", "node-cp3": "", "member-master03": "node-master01.pem?",
		"node-master03.example.com": "", "node-192.0.2.12": "", "node-Master03": "",
	} {
		results := onStored(rules.DefaultPolicy(), strings.ReplaceAll(good, m01, stem), threeMasters.Facts)
		if repairIn(results) != want || !strings.Contains(results[0].Advice, "node-master01.pem") {
			t.Errorf("%s: got %+v", stem, results[0].Finding)
		}
	}
}

func TestAnInferredRepairSpellsTheFounderAsTheStoredPathSpellsItsNode(t *testing.T) {
	for stored, want := range map[string]string{"cp2": "node-cp1.pem?", "cp2.example.com": "node-cp1.example.com.pem?"} {
		if got := repairIn(onStored(rules.DefaultPolicy(), fixture.Kubespray(stored), fixture.Facts("cp1.example.com", "cp2.example.com"))); got != want {
			t.Errorf("%s: got %s", stored, got)
		}
	}
}
