package e2e

import (
	"net/url"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestPublishedPatchesOutlastAFailedListOfTheNodes(t *testing.T) {
	mostlyComputes(t)
	const flag = "--encryption-provider-config=/etc/kubernetes/pki/seal.yaml"
	u := newUpgradable(t)
	own, apiServer := &node{root: u.root}, fixture.Mirrors(2)[0]
	apiServer.Spec.Containers[0].Command = append(apiServer.Spec.Containers[0].Command, flag)
	own.write(t, "/etc/kubernetes/manifests/kube-apiserver.yaml", fixture.Must(yaml.Marshal(apiServer)))
	own.write(t, "/patches/kube-apiserver+json.yaml", []byte("- {op: add, path: /spec/containers/0/command/-, value: "+flag+"}"))

	deniesDrift := func(more ...string) bool {
		t.Helper()
		for _, f := range answerIn(t, u.command(t, "preflight", append(more, "--output=json")...).Run(t)).Findings {
			if f.Rule == "manifest-drift" && f.Action == "deny" {
				return true
			}
		}
		return false
	}
	if !deniesDrift() || deniesDrift("--patches=/patches", "--publish") || deniesDrift() {
		t.Fatal("the flag should be denied until its patch is published, and no longer")
	}

	proxy := newFailingProxy(t, u.Cluster)
	listOfNodes := "GET /api/v1/nodes?labelSelector=" + url.QueryEscape(facts.RoleLabels()[0])
	// preflight lists the Nodes from the cache before it reads the files, and again for the answer.
	for _, how := range []string{"error-from-cache", "forbidden"} {
		if deniesDrift("--publish", "--kubeconfig", proxy.kubeconfig(t, listOfNodes, how)) {
			t.Errorf("%s: the patched flag is denied", how)
		}
		if deniesDrift() {
			t.Errorf("%s: the patches are gone from the report", how)
		}
	}
}
