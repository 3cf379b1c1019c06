package kubeadm

import (
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

func TestOwnerOf(t *testing.T) {
	known := fixture.Facts("master1", "master10", "cp-a", "cp-a-2", "db.example.com", "etcd", "k8s-master", "node-1")
	for file, want := range map[string]string{
		"/ssl/node-master10-key.pem":        "master10",
		"/ssl/../ssl//admin-master1.crt":    "master1",
		"/ssl/member-etcd7.key":             "etcd7",
		"/ssl/node-DB.pem":                  "db.example.com",
		"/ssl/node-master1.example.com.pem": "master1",
		"/ssl/node-192.0.2.11.pem":          "master10",
		"/ssl/node-node-1.pem":              "node-1",
		"/ssl/node-1.pem":                   "node-1",
		"/ssl/node-etcd.pem":                "etcd",
		"/ssl/peer_master10.crt":            "master10",
		"/ssl/cp-a-2-client.crt":            "cp-a-2",
		"/ssl/db.example.com.pem":           "db.example.com",
		"/ssl/192.0.2.10.pem":               "master1",
		"/pki/cp-a/client.crt":              "cp-a",

		"": "", "/ssl/node.pem": "", "/ssl/node-key.pem": "", "/ssl/node-client.pem": "", "/ssl/admin-etcd-client-key.pem": "",
		"/etc/etcd/etcd.pem": "", "/ssl/k8s-master.pem": "", "/ssl/master100.pem": "", "/ssl/192.0.2.100.pem": "",
		"/pki/cp-a-certs/client.crt": "", "/pki/cp-a/../client.crt": "",
	} {
		if got := ownerOf(file, known).name; got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}
