package rules_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// inEveryRelease runs a test on each file of this name that a release's own binary wrote, through test/pin. Never edit one.
func inEveryRelease(t *testing.T, name string, least int, test func(t *testing.T, dir string, data []byte)) {
	files := fixture.Must(filepath.Glob("testdata/released/*/" + name))
	if len(files) < least {
		t.Fatalf("found only %v", files)
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) { test(t, filepath.Dir(file), fixture.Must(os.ReadFile(file))) })
	}
}

func tokensIn(t *testing.T, data []byte) (tokens map[string]string) {
	if err := yaml.Unmarshal(data, &tokens); err != nil {
		t.Fatal(err)
	}
	return tokens
}

func read(object fixture.Object, override string) *rules.Object {
	if object == nil {
		return nil
	}
	object = object.DeepCopyObject().(fixture.Object)
	object.GetAnnotations()[rules.OverrideAnnotation] = override
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		return rules.FromSecret(secret)
	}
	return rules.FromConfigMap(object.(*corev1.ConfigMap))
}

// judgeFault returns what the fault's own rule says, raised to a denial.
func judgeFault(fault fixture.Fault, override string) rules.Results {
	var assembler facts.Assembler
	for _, node := range fixture.FaultNodes() {
		assembler.AddNode(node)
	}
	cluster, now := rules.Cluster{Facts: assembler.Facts(), History: &facts.History{}}, time.Now()
	var before *rules.Object
	for _, version := range append(fault.Earlier, fault.Stored) {
		if after := read(version, ""); after != nil {
			rules.Remember(cluster.History, before, after, now)
			before = after
		}
	}
	write := rules.Write{Stored: read(fault.Stored, override), Proposed: read(fault.Proposed, override)}
	write.Writer = rules.WriterOf(write.Stored, write.Proposed, "alice", "")
	policy := rules.DefaultPolicy()
	policy.Rules = map[string]rule.Level{fault.Rule: rule.Deny}
	// The webhook defends a shared name only if something shows that the nodes have it.
	policy.Kubeadm.SharedFiles = []string{"/etc/ssl/etcd/ssl/client*"}
	return ofRule(fault.Rule, rules.Evaluate(policy, write, cluster, now))
}

func ofRule(id string, results rules.Results) rules.Results {
	return slices.DeleteFunc(results, func(r rules.Result) bool { return r.Rule != id })
}

func TestReleasedOverridesAreStillAccepted(t *testing.T) {
	inEveryRelease(t, "tokens.yaml", 4, func(t *testing.T, _ string, data []byte) {
		tokens := tokensIn(t, data)
		for _, fault := range fixture.Faults() {
			if token, isPinned := tokens[fault.Key()]; isPinned {
				without, with := summarize(judgeFault(fault, "").Worded()), summarize(judgeFault(fault, token).Worded())
				if without != "deny" || with != "warn override" {
					t.Errorf("%s: without the override: %q; with it: %q", fault.Key(), without, with)
				}
			}
			delete(tokens, fault.Key())
		}
		if len(tokens) > 0 {
			t.Errorf("the faults of these tokens are gone: %v", tokens)
		}
	})
}

// requireWhole fails unless a value, encoded again, has all that its file had.
func requireWhole(t *testing.T, file, again []byte) {
	t.Helper()
	if !jsonpatch.Equal(fixture.Must(yaml.YAMLToJSON(file)), again) {
		t.Errorf("the file has:\n%s\nbut what was read is:\n%s", file, again)
	}
}

func TestReleasedPoliciesOpenWhole(t *testing.T) {
	inEveryRelease(t, "policy.yaml", 4, func(t *testing.T, _ string, data []byte) {
		requireWhole(t, data, fixture.JSON(fixture.Must(rules.ParsePolicy(data))))
	})
}

func TestReleasedReportsOpenWholeAndTheirFindingsHold(t *testing.T) {
	inEveryRelease(t, "report-*.json", 6, func(t *testing.T, dir string, data []byte) {
		servers, text := fixture.Servers("master01"), string(fixture.Must(os.ReadFile(dir+"/stored.yaml")))
		report := facts.ParseReport(string(data))
		requireWhole(t, data, fixture.JSON(report))

		servers[0].Report = report
		state := rules.ClusterState{Facts: facts.NewFacts(servers, fixture.Founded), Objects: []*rules.Object{config(text)}}
		results := rules.EvaluateCluster(rules.DefaultPolicy(), state, report.Time).Results.On(rules.NodeRef("master01"))
		if len(results) != len(report.Findings) {
			t.Errorf("%d of %d findings hold", len(results), len(report.Findings))
		}
		for _, f := range report.Findings {
			if info, _ := rules.Lookup(f.Rule); host.ConfigDigest(info, f.Field, kubeadmconfig.Read(text)) != f.ConfigDigest {
				t.Errorf("the digest of %s at %s has changed", f.Rule, f.Field)
			}
		}
	})
}

func TestReleasedUndoFilesStillApply(t *testing.T) {
	inEveryRelease(t, "undo-kubeadm-config.json", 3, func(t *testing.T, _ string, data []byte) {
		undone := fixture.Must(fixture.Must(jsonpatch.DecodePatch(data)).Apply(fixture.JSON(fixture.KubeadmConfig(good))))
		requireWhole(t, fixture.JSON(fixture.KubeadmConfig(bad)), undone)
	})
	inEveryRelease(t, "undo-k3s-serving.json", 3, func(t *testing.T, _ string, data []byte) {
		secret := fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()})
		undone := fixture.Must(fixture.Must(jsonpatch.DecodePatch(data)).Apply(fixture.JSON(secret)))
		secret.Annotations[rules.NamePrefix+"lb"] = "https://lb"
		requireWhole(t, fixture.JSON(secret), undone)
	})
}
