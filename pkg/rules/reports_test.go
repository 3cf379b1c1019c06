package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAReportedFindingHoldsUntilItsOwnSettingsChange(t *testing.T) {
	seen := good + "apiServer: {extraArgs: {audit-policy-file: /etc/kubernetes/pki/audit.yaml}}\n"
	server := facts.Server{Name: "master02", ControlPlane: true, Report: &facts.Report{Time: time.Now()}}
	for _, finding := range []facts.ReportedFinding{
		{Rule: "etcd-file-missing", Field: "etcd.external.caFile"},
		{Rule: "mounted-file-missing", Field: "apiServer.extraArgs.audit-policy-file"},
		{Rule: "etcd-cert-unusable", Field: "etcd.external.certFile"},
		{Rule: "etcd-handshake", Field: "etcd.external.endpoints"},
		{Rule: "manifest-drift", Field: "kube-apiserver.yaml --v"},
	} {
		info, _ := rules.Lookup(finding.Rule)
		finding.Level, finding.ConfigDigest = "deny", host.ConfigDigest(info, finding.Field, kubeadmconfig.Read(seen))
		server.Report.Findings = append(server.Report.Findings, finding)
	}
	for _, test := range []struct{ name, from, to, hold string }{
		{"no edit", "", "", "etcd-file-missing mounted-file-missing etcd-cert-unusable etcd-handshake manifest-drift"},
		{"an upgrade", "v1.34.3", "v1.34.4", "etcd-file-missing mounted-file-missing etcd-cert-unusable etcd-handshake"},
		{"another pair", "node-master01", "client", "etcd-file-missing mounted-file-missing"},
		{"another CA", "ca.pem", "ca2.pem", "mounted-file-missing"},
		{"another endpoint", "100.12", "100.13", "etcd-file-missing mounted-file-missing etcd-cert-unusable"},
		{"another audit policy", "audit.yaml", "audit2.yaml", "etcd-file-missing etcd-cert-unusable etcd-handshake"},
	} {
		var hold []string
		state := rules.ClusterState{Facts: facts.NewFacts([]facts.Server{server}, time.Time{}), Objects: []*rules.Object{config(strings.ReplaceAll(seen, test.from, test.to))}}
		for _, result := range rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now()).Results.On(rules.NodeRef("master02")) {
			hold = append(hold, result.Rule)
		}
		if got := strings.Join(hold, " "); got != test.hold {
			t.Errorf("%s: got %s", test.name, got)
		}
	}
}

func TestAReportIsOverdue(t *testing.T) {
	now := time.Now()
	byHand := func(age time.Duration) *facts.Report { return &facts.Report{Time: now.Add(-age)} }
	byAgent := func(age time.Duration) *facts.Report {
		return &facts.Report{Time: now.Add(-age), IntervalSeconds: 60}
	}
	for _, test := range []struct {
		name       string
		own, other *facts.Report
		want       bool
	}{
		{"a cluster without reports", nil, nil, false},
		{"one node was asked by hand", nil, byHand(time.Hour), false},
		{"published three weeks ago", byHand(21 * fixture.Day), nil, false},
		{"an agent with nothing new for a day", byAgent(fixture.Day + 2*time.Minute), nil, false},
		{"agents that were all turned off", nil, byAgent(2 * fixture.Day), false},

		{"an agent that stopped", byAgent(26 * time.Hour), nil, true},
		{"an agent that never started", nil, byAgent(time.Hour), true},
		{"about to lapse", byHand(26 * fixture.Day), nil, true},
		{"lapsed", byHand(90 * fixture.Day), nil, true},
		{"from a clock that is ahead", byAgent(-fixture.Day), nil, true},
	} {
		servers := fixture.Servers("master01", "master02")
		servers[0].Report, servers[1].Report = test.own, test.other
		if got := rules.ReportIsOverdue(servers[0], facts.NewFacts(servers, fixture.Founded), now); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}
