package facts_test

import (
	"slices"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestServer(t *testing.T) {
	for label, want := range map[string]struct{ server, controlPlane bool }{
		"node-role.kubernetes.io/control-plane": {true, true}, "node-role.kubernetes.io/master": {true, true}, "node-role.kubernetes.io/etcd": {true, false}, "node-role.kubernetes.io/worker": {false, false},
	} {
		node := fixture.ControlPlaneNode("a", 1, "v1.34.3")
		node.Labels = map[string]string{label: "true"}
		if server, ok := facts.ServerOf(node); ok != want.server || server.ControlPlane != want.controlPlane {
			t.Errorf("%s: server %t, control plane %t", label, ok, server.ControlPlane)
		}
	}
}

func TestNodeArgs(t *testing.T) {
	node := fixture.ControlPlaneNode("a", 1, "v1.34.3")
	node.Annotations = map[string]string{
		"rke2.io/node-args": `["server","--tls-san","a, b","--tls-san-security","true","--tls-san=c","--service-cidr","10.9.0.0/16",
			"--cluster-domain=k8s","--advertise-address","192.0.2.20","--node-external-ip=192.0.2.21","--tls-san"]`,
	}
	if server, _ := facts.ServerOf(node); !slices.Equal(server.TLSSANs, []string{"a", "b", "c"}) || server.ServiceCIDR != "10.9.0.0/16" ||
		server.ClusterDomain != "k8s" || !slices.Equal(server.Addresses, []string{"192.0.2.10", "192.0.2.20", "192.0.2.21"}) {
		t.Errorf("got %+v", server)
	}
}

func FuzzNodeArgs(f *testing.F) {
	f.Add(`["server","--tls-san","a,,b","--tls-san="]`)
	f.Fuzz(func(t *testing.T, args string) {
		node := fixture.ControlPlaneNode("a", 1, "v1.34.3")
		node.Annotations["k3s.io/node-args"] = args
		if server, ok := facts.ServerOf(node); !ok || slices.Contains(server.TLSSANs, "") {
			t.Errorf("got %+v", server)
		}
	})
}
