package pkiname

import "testing"

func TestParse(t *testing.T) {
	for file, want := range map[string]Name{
		"/ssl//node-cp1.example.com-key.pem": {"/ssl/", "node-cp1.example.com", "-key.pem", NodePrefix, "cp1.example.com"},
		"/ssl/member-a.pem":                  {"/ssl/", "member-a", ".pem", memberPrefix, "a"},
		"/pki/etcd/peer.key":                 {"/pki/etcd/", "peer", ".key", "", ""},
		"/ssl/node-.pem":                     {"/ssl/", "node-", ".pem", "", ""},
	} {
		if got := Parse(file); got != want || got.IsKey() != (want.Suffix != ".pem") {
			t.Errorf("%s: got %+v", file, got)
		}
	}
}
