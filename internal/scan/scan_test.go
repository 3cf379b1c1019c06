package scan

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

var now = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

var destination = shell.Destination{Kubeconfigs: []string{"/etc/kubernetes/admin.conf"}, Context: "admin"}

func kubeadmSurvey(text string, lists ...string) *cluster.Survey {
	s := &cluster.Survey{KubeadmConfig: fixture.KubeadmConfig(text), Installation: cluster.Installation{State: cluster.WebhookAbsent}}
	s.Facts, s.Objects = fixture.Reporting(fixture.Founded, lists...), []*rules.Object{rules.FromConfigMap(s.KubeadmConfig)}
	for _, server := range s.Facts.Servers() {
		if server.Report != nil {
			server.Report.Time, server.Report.Keys = now.Add(-40*time.Second), tokenKey("a")
		}
	}
	return s
}

func tokenKey(digest string) *facts.Keys {
	return &facts.Keys{Tokens: &facts.Trust{Issues: [][]string{{digest}}, Accepts: []string{digest}}}
}

func k3sSurvey(names ...string) *cluster.Survey {
	secret := fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names(names...), NotBefore: now.Add(-time.Hour)})
	s := &cluster.Survey{Secrets: []*metav1.ObjectMeta{&secret.ObjectMeta}, Installation: cluster.Installation{State: cluster.WebhookAbsent}}
	s.Facts, s.Objects = fixture.Facts("master01"), []*rules.Object{rules.FromSecret(secret)}
	return s
}

func printed(t *testing.T, survey *cluster.Survey, o Options) string {
	t.Helper()
	var out strings.Builder
	if err := output.Text(&out, fixture.Must(Assess(survey, o, now)).Outcome(destination)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	bad := fixture.Kubespray("master03")
	faulty := kubeadmSurvey(bad, "node-master01", "node-master01", "node-master01 node-master03", "?")
	faulty.Facts.Servers()[2].Report.Keys = tokenKey("b")
	for _, server := range faulty.Facts.Servers()[:2] {
		snapshot := fixture.Must(node.NewSnapshot(bad))
		for _, file := range snapshot.Config.Files()[1:] {
			snapshot.Files[file.Value] = node.File{Absence: "is missing"}
		}
		server.Report.Findings = rules.Report(snapshot, rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, now).Results, now).Findings
		server.Report.Findings = append(server.Report.Findings, facts.ReportedFinding{
			Rule: "node-cert-unusable", Level: "warn", Field: "admin.conf", Problem: "/etc/kubernetes/admin.conf expired on 2026-11-30.",
		})
	}
	forbidden := kubeadmSurvey(fixture.Kubespray("master01"), "?")
	forbidden.Forbidden, forbidden.Installation.State = []string{"Secret k3s-serving", "ValidatingWebhookConfigurations"}, cluster.WebhookUnknown

	fixture.ExpectGolden(t, "healthy", printed(t, kubeadmSurvey(fixture.Kubespray("master01"), "node-master01", "node-master01"), Options{}))
	fixture.ExpectGolden(t, "faulty", printed(t, faulty, Options{}))
	fixture.ExpectGolden(t, "forbidden", printed(t, forbidden, Options{}))
	fixture.ExpectGolden(t, "names", printed(t, k3sSurvey("lb", "by-name", "dead"), Options{Names: true, InUse: []string{"https://lb:6443", "by-name"}}))
}

func TestTheWebhooksStateIsWhatWasSeen(t *testing.T) {
	survey := kubeadmSurvey(fixture.Kubespray("master01"), "node-master01", "?", "?")
	survey.Facts.Servers()[0].Report.IntervalSeconds = 60
	survey.Installation = cluster.Installation{
		State: cluster.WebhookRegistered, Guards: []string{rules.KubeadmConfig}, Name: "certlatch", Policy: new(rules.DefaultPolicy()), Pods: &cluster.Pods{Wanted: 2}, Agent: &cluster.Pods{Ready: 3, Wanted: 3},
	}
	if got := printed(t, survey, Options{}); !strings.Contains(got, "Webhook: down, enforce mode, 0 of 2 pods ready, agent on (1 of 3 reporting)") {
		t.Error(got)
	}
	byHand := survey.Facts.Servers()[0].Report
	byHand.IntervalSeconds = 0
	if !strings.Contains(printed(t, survey, Options{}), "agent on (1 of 3 reporting)") {
		t.Error("a report that was just made by hand hid the agent")
	}
	survey.Probes = map[string]*facts.Probe{rules.KubeadmConfig: {Replies: []string{"a: [config-removed] b"}}}
	if got := printed(t, survey, Options{}); !strings.Contains(got, "Webhook: answering,") {
		t.Error(got)
	}
}

func TestAConfigMapThatCannotBeProbedIsNotChecked(t *testing.T) {
	immutable, missing := kubeadmSurvey(fixture.Kubespray("master01"), "?"), kubeadmSurvey("", "?")
	immutable.KubeadmConfig.Immutable = new(true)
	missing.KubeadmConfig, missing.Objects, missing.LacksKubeadmConfig = (*corev1.ConfigMap)(nil), nil, true
	for _, survey := range []*cluster.Survey{immutable, missing} {
		if skipped, err := sendProbes(t.Context(), nil, survey, time.Second); err != nil || len(skipped) != 1 {
			t.Errorf("got %v, %v", skipped, err)
		}
	}
}

func TestNothingFromTheClusterStartsAWorkflowCommand(t *testing.T) {
	const forged = "::error::forged"
	reported := kubeadmSurvey(fixture.Kubespray("master01"), "node-master01")
	reported.Facts.Servers()[0].Report.Findings = []facts.ReportedFinding{{Rule: forged, Level: "deny", Field: " " + forged}, {Rule: "a", Level: "warn", Field: "\n" + forged, Problem: "\r" + forged}}
	var fleet strings.Builder
	_ = output.FleetText(&fleet, output.Fleet{{Context: forged, Err: errors.New(forged)}})

	for _, text := range []string{printed(t, reported, Options{}), printed(t, k3sSurvey(forged), Options{Names: true}), fleet.String()} {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || !strings.Contains(text, forged) {
				t.Errorf("%q in:\n%s", line, text)
			}
		}
	}
}

func TestOneFailureHidesNoOtherCluster(t *testing.T) {
	fleet := Fleet([]string{"dead", "managed", "shop"}, func(context string) (*output.Outcome, error) {
		switch context {
		case "dead":
			return nil, errors.New("cannot read the cluster")
		case "managed":
			return nil, ErrNothingToJudge
		}
		return new(fixture.Must(Assess(kubeadmSurvey(fixture.Kubespray("master01"), "?"), Options{}, now)).Outcome(destination)), nil
	}, func(int) {})
	var text, encoded strings.Builder
	if err := errors.Join(output.FleetText(&text, fleet), output.FleetJSON(&encoded, fleet)); err != nil || !json.Valid([]byte(encoded.String())) {
		t.Fatal(err)
	}
	fixture.ExpectGolden(t, "fleet", text.String()+fleet.Failure().Error()+"\n")
}

// BenchmarkServers scans clusters in which every server reports, and one has a token key of its own.
func BenchmarkServers(b *testing.B) {
	for _, count := range []int{3, 30, 300} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			survey := kubeadmSurvey(fixture.Kubespray("master01"), "node-master01")
			encoded := survey.Facts.Servers()[0].Report.Encode()
			names := make([]string, count)
			for i := range names {
				names[i] = fmt.Sprintf("master%02d", i+1)
			}
			for b.Loop() {
				servers := fixture.Servers(names...)
				for i := range servers {
					servers[i].Report = facts.ParseReport(encoded)
				}
				servers[1].Report.Keys = tokenKey("b")
				survey.Facts = facts.NewFacts(servers, fixture.Founded)
				scanned := fixture.Must(Assess(survey, Options{}, now))
				if err := output.Text(new(strings.Builder), scanned.Outcome(destination)); err != nil || len(scanned.Results) != 1 {
					b.Fatal(err, scanned.Results)
				}
			}
		})
	}
}

func TestAComingUpgrade(t *testing.T) {
	text := strings.Replace(fixture.Kubespray("master01"), "v1.34.3", "v1.32.3", 1) + "apiServer: {extraArgs: {cloud-provider: external}}\n"
	kubeadms := func() *cluster.Survey { return kubeadmSurvey(text, "node-master01", "node-master01", "node-master01") }
	k3s := func() *cluster.Survey {
		s := k3sSurvey()
		s.Facts = facts.NewFacts([]facts.Server{{Name: "master01", Version: "v1.33.4+k3s1", ControlPlane: true}}, time.Time{})
		return s
	}
	for _, test := range []struct {
		survey   func() *cluster.Survey
		to, want string
		denies   bool
	}{
		{kubeadms, "", "0 denied", false},
		{kubeadms, "1.32", "their kubeadm would refuse to join or upgrade", true},
		{kubeadms, "next", "kube-apiserver 1.33 would not start: the flag cloud-provider was removed in 1.33.", true},
		{kubeadms, "1.99", "what changes after 1.37", true},
		{kubeadms, "1.31", "--to: 1.31 is older than the current version, v1.32.3", false},
		{func() *cluster.Survey { return kubeadmSurvey("]") }, "next", "it has no version number", true},
		{k3s, "next", "Upgrade from 1.33 to 1.34", false},
		{k3s, "1.35", "cannot skip a minor", true},
		{k3s, "1.32", "--to: 1.32 is older than the current version, v1.33.4+k3s1", false},
	} {
		s, err := Assess(test.survey(), Options{To: test.to}, now)
		got := fmt.Sprint(err)
		if err == nil {
			got = printed(t, test.survey(), Options{To: test.to})
		}
		if !strings.Contains(got, test.want) || err == nil && s.Results.Denies() != test.denies {
			t.Errorf("--to %q: %s", test.to, got)
		}
	}
}
