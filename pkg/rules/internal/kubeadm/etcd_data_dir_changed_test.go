package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestEtcdDataDirChanged(t *testing.T) {
	moved := local + "etcd: {local: {dataDir: /srv/etcd}}"
	testRule(t, "etcd-data-dir-changed", []edit{
		{name: "left out", stored: moved, proposed: local, want: rule.Warn, says: "from /srv/etcd to /var/lib/etcd"},
		{name: "by an argument", stored: local, proposed: local + "etcd: {local: {extraArgs: {data-dir: /var/lib/etcd/new}}}", want: rule.Warn, says: "extraArgs.data-dir"},
		{name: "respelt", stored: moved, proposed: replace(moved, "/srv/etcd", "/srv/etcd/")},
		{name: "to external etcd", stored: moved, proposed: founders},
	})
}
