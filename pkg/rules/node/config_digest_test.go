package node

import (
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// If one of these changed, the findings in every stored report would be set aside.
func TestConfigDigestsStayTheSame(t *testing.T) {
	config := kubeadmconfig.Read(`apiVersion: kubeadm.k8s.io/v1beta3
etcd: {external: {endpoints: ["https://198.51.100.10:2379"], caFile: /ssl/ca.pem, certFile: /ssl/a.pem, keyFile: /ssl/a-key.pem}}
apiServer: {extraArgs: {audit-policy-file: /etc/kubernetes/pki/audit.yaml}}`)
	for _, test := range []struct{ rule, field, want string }{
		{"etcd-file-missing", "etcd.external.caFile", "91d29157"},
		{"mounted-file-missing", "apiServer.extraArgs.audit-policy-file", "5391a86a"},
		{"etcd-cert-unusable", "etcd.external.certFile", "8a0d4b47"},
		{"etcd-handshake", "etcd.external.endpoints", "ee8d0903"},
		{"config-file-drift", "clusterName", "da25ea7a"},
	} {
		if got := ConfigDigest(test.rule, test.field, config); got != test.want {
			t.Errorf("%s: got %s, want %s", test.rule, got, test.want)
		}
	}
}
