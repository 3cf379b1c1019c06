package kubeadmconfig

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestTarget(t *testing.T) {
	for _, test := range []struct{ configured, to, want string }{
		{"v1.34.3", "next", "35"},
		{"v1.34.3", "1.34", "34"},
		{"v1.34.3", "v1.34.3", "34"},
		{"v1.34.3", "1.36.0-rc.1", "36"},
		{"v1.34.3", "v1.45", "45"},
		{"stable", "1.34", "34"},
		{"stable", "next", "kubernetesVersion is not a version number"},
		{"v1.34.3", "1.33", "1.33 is older than the current version, v1.34.3"},
		{"v1.34.3", "v1.34.2", "v1.34.2 is older"},
		{"v1.34.3", "", "is not a release"},
		{"v1.34.3", "35", "is not a release"},
		{"v1.34.3", "2.0", "is not a release"},
		{"v1.34.3", "1.35.x", "is not a release"},
		{"v1.34.3", "1.99999", "is not a release"},
	} {
		minor, err := Target(test.to, test.configured)
		if err == nil && fmt.Sprint(minor) != test.want || err != nil && (len(test.want) == 2 || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s to %q: got %d, %v; want %s", test.configured, test.to, minor, err, test.want)
		}
	}
}

func TestUpgradedToLeavesTheOriginal(t *testing.T) {
	text := edit("v1.34.3", "v1.36.2")
	config := Read(text)
	upgraded := config.UpgradedTo(37).UpgradedTo(38)
	if upgraded.KubernetesVersion != "v1.38.0" || upgraded.StoredVersion() != "v1.36.2" || fields(upgraded.Fatal) != "apiVersion" {
		t.Errorf("%+v", upgraded)
	}
	if !reflect.DeepEqual(config, Read(text)) {
		t.Errorf("it changed to %+v", config)
	}
	if unreadable := Read("- a"); unreadable.UpgradedTo(35) != unreadable {
		t.Error("what cannot be read was upgraded")
	}
}
