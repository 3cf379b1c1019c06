package configedit

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/test/fixture"
)

const head = "apiVersion: kubeadm.k8s.io/v1beta4\n"

func editOf(before, after string) Edit {
	var log Log
	var edit Edit
	for i, text := range []string{before, after} {
		configMap := fixture.KubeadmConfig(head + text)
		configMap.ResourceVersion = fmt.Sprint(i + 1)
		edit, _ = log.Next(configMap, "kubectl-edit")
	}
	return edit
}

func TestAnEditHasTheOldAndNewValues(t *testing.T) {
	many := strings.Repeat("a", 20) + ".example.com"
	for n := range 30 {
		many += fmt.Sprintf(", host%d.example.com", n)
	}
	for _, test := range []struct {
		before, after string
		want          Change
	}{
		{"clusterName: a", "clusterName: b", Change{"clusterName", "a", "b"}},
		{"", "networking: {podSubnet: 10.0.0.0/16}", Change{"networking.podSubnet", "", "10.0.0.0/16"}},
		{"apiServer: {certSANs: [" + many + ", old]}", "apiServer: {certSANs: [" + many + ", new]}", Change{"apiServer.certSANs", "old,...", "new,..."}},
		{"", "apiServer: {extraArgs: [{name: token-auth-file, value: /a.csv}]}", Change{"apiServer.extraArgs.token-auth-file", "", "/a.csv"}},
		{"", "apiServer: {extraEnvs: [{name: A, value: /hunter2}]}", Change{"apiServer.extraEnvs.A", "", text.Withheld}},
		{"", "etcd: {external: {endpoints: ['https://root:hunter2@a']}}", Change{"etcd.external.endpoints", "", text.Withheld}},
	} {
		if got := editOf(test.before, test.after); len(got.Changes) != 1 || got.Changes[0] != test.want || got.Manager != "kubectl-edit" {
			t.Errorf("got %+v, want %v", got, test.want)
		}
	}
}

func TestNoKeyIsKeptOrShown(t *testing.T) {
	canary := fixture.NewCanary()
	var log Log
	for _, object := range canary.Objects() {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			if edit, _ := log.Next(configMap, ""); canary.FoundIn(fmt.Sprint(edit, log)) != "" {
				t.Errorf("the key leaked: %v", edit)
			}
		}
	}
}
