package host_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdFileMissing(t *testing.T) {
	neighbours := absent("ca.pem", "node-master02.pem", "node-master02-key.pem", "node-master02.csr")
	testRule(t, "etcd-file-missing", []state{
		{name: "all there"},
		{name: "nothing alike", change: withFile(certFile, absent("ca.pem")), want: rule.Deny, says: "certlatch fix"},
		{name: "a certificate alike", change: withFile(certFile, neighbours), want: rule.Deny, says: "has " + etcdDir + "node-master02.pem)"},
		{name: "a key alike", change: withFile(keyFile, neighbours), want: rule.Deny, says: "has " + etcdDir + "node-master02-key.pem)"},
	})
}
