package telemetry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/certlatch/certlatch/internal/model/configedit"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestGaugesCountProblemsAndNameTheNode(t *testing.T) {
	known := fixture.Reporting(fixture.Founded, "node-master01", "node-master01", "node-master03")
	for i, key := range []string{"a", "a", "b"} {
		known.Servers()[i].Report.Keys = &facts.Keys{Tokens: &facts.Trust{Issues: [][]string{{key}}, Accepts: []string{key}}}
	}
	report := known.Servers()[1].Report
	report.Expires, report.Findings = time.Unix(2e9, 0), []facts.ReportedFinding{{Rule: "of-a-newer-release", Level: "deny"}}

	state := State{Guarded: rules.Guarded(), Now: time.Now()}
	state.Cluster = rules.ClusterState{Facts: known, Objects: []*rules.Object{rules.FromConfigMap(fixture.KubeadmConfig(fixture.Kubespray("master03")))}}
	state.Results = rules.EvaluateCluster(rules.DefaultPolicy(), state.Cluster, state.Now).Results
	page := httptest.NewRecorder()
	promhttp.HandlerFor(NewRecorder(state.Guarded).Registry(func() State { return state }), promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))

	for _, want := range []string{
		`certlatch_stored_findings{action="deny",object="kubeadm-config",rule="etcd-cert-node-specific"} 1`,
		`certlatch_node_findings{action="deny",node="master03",rule="server-keys-differ"} 1`,
		`certlatch_node_findings{action="deny",node="master01",rule="server-keys-differ"} 0`,
		`certlatch_cluster_findings{action="deny",rule="server-keys-differ"} 1`,
		`certlatch_node_findings{action="deny",node="master02",rule="unknown"} 1`,
		`certlatch_node_expiry_timestamp_seconds{node="master02"} 2e+09`,
		`certlatch_object_missing{object="kubeadm-config"} 0`,
	} {
		if !strings.Contains(page.Body.String(), want+"\n") {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestAnEditsEventSaysWhoChangedWhat(t *testing.T) {
	edit := configedit.Edit{Operation: "UPDATE", Manager: "kubectl-edit", ID: "0a", Changes: []configedit.Change{{Field: "clusterName", To: "b"}, {Field: "metadata.labels"}}}
	if event := editEvent(edit, time.Now()); event.Name != "kubeadm-config.0a" || event.Message != "UPDATE by kubectl-edit: clusterName from unset to b; metadata.labels changed" {
		t.Errorf("got %s: %s", event.Name, event.Message)
	}
}
