package kubeadmconfig

import (
	"fmt"
	"strings"
	"testing"
)

func TestAComponentHasItsVariablesNamesAndItsImageRepository(t *testing.T) {
	const variables = "scheduler: {extraEnvs: [{name: A, value: hidden}, {name: B}]}\n"
	for document, want := range map[string]string{
		"v1beta4\n" + variables:         "[A B] registry.k8s.io, [] registry.k8s.io",
		"v1beta3\n" + variables:         "[] registry.k8s.io, [] registry.k8s.io",
		"v1beta4\nimageRepository: all": "[] all, [] all",
		"v1beta4\nimageRepository: all\netcd: {local: {imageRepository: own, extraEnvs: [{name: C}]}}": "[] all, [C] own",
	} {
		config := Read("apiVersion: kubeadm.k8s.io/" + document)
		scheduler, etcd := config.Components()[2], config.Components()[3]
		got := fmt.Sprintf("%v %s, %v %s", scheduler.EnvNames, scheduler.ImageRepository, etcd.EnvNames, etcd.ImageRepository)
		if got != want || strings.Contains(fmt.Sprint(*config), "hidden") {
			t.Errorf("%q: got %s", document, got)
		}
	}
}

func TestAnUnknownFieldOfAnUnknownReleaseMayBeNew(t *testing.T) {
	for version, advisesRemoval := range map[string]bool{"v1.37.0": true, "v1.38.0": false} {
		ignored := Read("apiVersion: kubeadm.k8s.io/v1beta4\nnovelty: 1\nkubernetesVersion: " + version).Ignored
		if len(ignored) != 1 || strings.Contains(strings.ToLower(ignored[0].Advice), "remove") != advisesRemoval {
			t.Errorf("%s: %+v", version, ignored)
		}
	}
}

func TestIsWithin(t *testing.T) {
	for directory, want := range map[string]bool{
		"/": true, "/etc": true, "/etc/": true, "/etc//ssl": true, "/etc/ssl/ca.pem": true, "/etc/ss": false, "/etc/ssl/ca.pem/a": false, "": false,
	} {
		if IsWithin("/etc/ssl/ca.pem", directory) != want {
			t.Errorf("%q: want %t", directory, want)
		}
	}
}
