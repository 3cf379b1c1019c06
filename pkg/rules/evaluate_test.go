package rules_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/dump"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

var (
	threeMasters = rules.Cluster{Facts: fixture.Facts("master01", "master02", "master03")}
	good, bad    = fixture.Kubespray("master01"), fixture.Kubespray("master03")
)

// Users store overrides, so this one must stay valid in every release.
const badOverride = "etcd-cert-node-specific.0f4b5b70"

func config(text string, overrides ...string) *rules.Object {
	configMap := fixture.KubeadmConfig(text)
	configMap.Annotations["certlatch.io/allow"] = strings.Join(overrides, ", ")
	return rules.FromConfigMap(configMap)
}

func summarize(verdict []rules.Wording) string {
	var parts []string
	for _, finding := range verdict {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(finding.Action, " ", finding.Waiver)))
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func TestFromFindingToVerdict(t *testing.T) {
	kubeadm, alice := rules.Writer{Manager: "kubeadm"}, rules.Writer{User: "alice"}
	badCA := strings.Replace(bad, "ca.pem", "node-master02-ca.pem", 1)
	for _, test := range []struct {
		name, policy     string
		stored, proposed *rules.Object
		writer           rules.Writer
		want             string
	}{
		{name: "bad edit", stored: config(good), proposed: config(bad), want: "deny"},
		{name: "bad creation", proposed: config(bad), want: "deny"},
		{name: "repair", stored: config(bad), proposed: config(good)},
		{name: "nothing that rules read", stored: config(bad), proposed: config(bad, "other")},
		{name: "already stored", stored: config(bad), proposed: config(bad + "clusterName: a"), want: "warn stored"},
		{name: "stored in another API version", stored: config(bad + "apiServer: {extraArgs: {etcd-cafile: /etc/ssl/certs/master02/ca, v: 1}}"),
			proposed: config(strings.Replace(bad, "v1beta3", "v1beta4", 1) + "apiServer: {extraArgs: [{name: etcd_cafile, value: /etc/ssl/certs/master02/ca}, {name: v, value: 1}]}"),
			want:     "warn stored"},
		{name: "stored syntax fault on another line", stored: config(good + "\toops"), proposed: config("clusterName: a\n" + good + "\toops"), want: "warn stored"},
		{name: "a new fault beside a stored one", stored: config(bad), proposed: config(badCA), want: "deny, warn stored, warn"},
		{name: "kubeadm", stored: config(good), proposed: config(bad), writer: kubeadm, want: "warn kubeadm"},
		{name: "kubeadm under a versioned name", proposed: config(bad), writer: rules.Writer{Manager: "kubeadm-v1.31.2-amd64"}, want: "warn kubeadm"},
		{name: "another program", proposed: config(bad), writer: rules.Writer{Manager: "kubeadm-operator"}, want: "deny"},
		{name: "kubeadm, strict", policy: "kubeadm: {denyKubeadmWrites: true}", stored: config(good), proposed: config(bad), writer: kubeadm, want: "deny"},
		{name: "KubeOne", stored: config(good), proposed: config(bad), writer: rules.Writer{Manager: "kubeone"}, want: "warn kubeadm"},
		{name: "KubeOne, which would not stop, strict", policy: "kubeadm: {denyKubeadmWrites: true}", proposed: config(bad), writer: rules.Writer{Manager: "kubeone"}, want: "warn kubeadm"},
		{name: "kubeadm deletes", stored: config(good), writer: kubeadm, want: "deny"},
		{name: "override before", stored: config(good, "a.1", badOverride), proposed: config(bad), want: "warn override"},
		{name: "override with", stored: config(good), proposed: config(bad, badOverride), want: "warn override"},
		{name: "leftover override", stored: config(good, badOverride), proposed: config(fixture.Kubespray("master02"), badOverride), want: "deny"},
		{name: "override for fewer faults", proposed: config(badCA, badOverride), want: "deny"},
		{name: "exempt user", policy: "exemptUsers: [alice]", proposed: config(bad), writer: alice, want: "warn exempt"},
		{name: "another user", policy: "exemptUsers: [bob, '']", proposed: config(bad), want: "deny"},
		{name: "audit", policy: "mode: audit", proposed: config(bad), want: "warn audit"},
		{name: "rule lowered", policy: "rules: {etcd-cert-node-specific: warn}", proposed: config(bad), want: "warn"},
		{name: "rule off, unquoted", policy: "rules: {etcd-cert-node-specific: off}", proposed: config(bad)},
		{name: "rule raised", policy: "rules: {config-ignored-field: deny}", stored: config(good), proposed: config(good + "typo: 1"), want: "deny"},
		{name: "raised and stored", policy: "rules: {config-ignored-field: deny}", stored: config(good + "typo: 2"), proposed: config(good + "typo: 1"), want: "warn stored"},
	} {
		t.Run(test.name, func(t *testing.T) {
			policy := fixture.Must(rules.ParsePolicy([]byte(test.policy)))
			results := rules.Evaluate(policy, rules.Write{Stored: test.stored, Proposed: test.proposed, Writer: test.writer}, threeMasters, time.Now())
			verdict := results.Worded()
			if got := summarize(verdict); got != test.want {
				t.Errorf("got %q, want %q:\n%v", got, test.want, verdict)
			}
			if want := strings.HasPrefix(test.want, "deny") || test.want == "warn audit"; results.Denies() != want {
				t.Errorf("Denies is %t", !want)
			}
		})
	}
}

func TestAuditSaysTheSameButWouldDeny(t *testing.T) {
	audit, write := rules.DefaultPolicy(), rules.Write{Stored: config(good), Proposed: config(bad)}
	audit.Mode = rules.Audit
	enforced, audited := rules.Evaluate(rules.DefaultPolicy(), write, threeMasters, time.Now()).Capped().Worded(), rules.Evaluate(audit, write, threeMasters, time.Now()).Capped().Worded()
	if audited[0].String() != "would deny: "+enforced[0].String() {
		t.Errorf("%s\n%s", enforced[0], audited[0])
	}
}

func TestADenialEndsWithItsOverrideWhoeverWrites(t *testing.T) {
	valid, history := time.Now().Add(365*fixture.Day), &facts.History{}
	earlier, current := rules.FromSecret(fixture.FixedServing("", "", 1, valid)), rules.FromSecret(fixture.FixedServing("", "", 2, valid))
	rules.Remember(history, nil, earlier, time.Now())
	ending := regexp.MustCompile(`annotate certlatch.io/allow=\S+$`)
	for _, manager := range []string{"deploy@master01", "kubectl-replace"} {
		write := rules.Write{Stored: current, Proposed: earlier, Writer: rules.Writer{Manager: manager}}
		message := rules.Evaluate(rules.DefaultPolicy(), write, rules.Cluster{History: history}, time.Now()).Capped().Worded()[0].Message
		if !ending.MatchString(message) || strings.Contains(message, "kubectl label") {
			t.Errorf("%s: %s", manager, message)
		}
	}
}

func TestTheAnnotationInADenialLetsTheWholeWriteThrough(t *testing.T) {
	twice := bad + "certificatesDir: pki\n"
	results := rules.Evaluate(rules.DefaultPolicy(), rules.Write{Stored: config(good), Proposed: config(twice)}, threeMasters, time.Now())
	for _, finding := range results.Worded() {
		_, tokens, isDenial := strings.Cut(finding.Message, "certlatch.io/allow=")
		if isDenial && rules.Evaluate(rules.DefaultPolicy(), rules.Write{Stored: config(good, tokens), Proposed: config(twice)}, threeMasters, time.Now()).Denies() {
			t.Errorf("still denied after: %s", finding.Message)
		}
	}
}

func TestResultsAreCompleteAndAVerdictIsCapped(t *testing.T) {
	text := good
	for i := range 15 {
		text += fmt.Sprintf("extra%d: true\n", i)
	}
	write := rules.Write{Proposed: config(text)}
	results, verdict := rules.Evaluate(rules.DefaultPolicy(), write, threeMasters, time.Now()), rules.Evaluate(rules.DefaultPolicy(), write, threeMasters, time.Now()).Capped().Worded()
	if len(results) != 15 || len(verdict) != 10 || !strings.HasPrefix(verdict[9].Message, "(5 more like this are not shown.)") {
		t.Errorf("%d results, and the verdict %v", len(results), verdict)
	}
}

func TestWriterOf(t *testing.T) {
	by := func(manager, text string) *rules.Object {
		return rules.FromConfigMap(fixture.WrittenBy(manager, fixture.KubeadmConfig(text)))
	}
	const admin = "kubernetes-admin"
	for name, test := range map[string]struct {
		stored, proposed    *rules.Object
		user, options, want string
	}{
		"kubeadm creates":           {nil, by("kubeadm", bad), "anyone", "", "kubeadm"},
		"kubeadm updates":           {by("kubectl", good), by("kubeadm", bad), admin, "", "kubeadm"},
		"a client library updates":  {by("kubeadm", good), by("python", bad), admin, "", "python"},
		"kubeadm only wrote before": {by("kubeadm", good), by("kubeadm", good), admin, "", ""},
		"untracked, kubeadm":        {config(good), config(bad), admin, "", "kubeadm"},
		"untracked, kubectl":        {config(good), config(bad), admin, "kubectl-edit", "kubectl-edit"},
		"untracked, another user":   {config(good), config(bad), "alice", "", ""},
		"deletion":                  {by("kubeadm", good), nil, admin, "", ""},
	} {
		if got := rules.WriterOf(test.stored, test.proposed, test.user, test.options).Manager; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnObjectHoldsNoKey(t *testing.T) {
	canary := fixture.NewCanary()
	for _, object := range canary.Objects() {
		object.GetAnnotations()["kubectl.kubernetes.io/last-applied-configuration"] = string(canary.PEM)
		object.GetAnnotations()["certlatch.io/allow"] = string(canary.PEM)
		var summary *rules.Object
		if secret, ok := object.(*corev1.Secret); ok {
			summary = rules.FromSecret(secret)
		} else {
			summary = rules.FromConfigMap(object.(*corev1.ConfigMap))
		}
		if leak := canary.FoundIn(dump.ForHash(summary)); leak != "" {
			t.Errorf("the summary, which is cached, holds the key: %s", leak)
		}
	}
}

func TestCatalogue(t *testing.T) {
	seen := map[string]bool{}
	for _, group := range rules.Catalogue() {
		for _, info := range group.Rules {
			if seen[info.ID] || !regexp.MustCompile(`^[a-z]+(-[a-z]+)+$`).MatchString(info.ID) || len(info.Levels) == 0 ||
				slices.Contains(info.Levels, rule.Off) || !strings.HasSuffix(info.Summary, ".") || info.Doc == "" {
				t.Errorf("incomplete or repeated: %+v", info)
			}
			seen[info.ID] = true
		}
	}
}
