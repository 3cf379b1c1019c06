package rules

import "testing"

func TestKubeadmIsKnownUnderAnyFileName(t *testing.T) {
	for manager, want := range map[string]bool{
		"kubeadm": true, "kubeadm-new": true, "kubeadm.bak": true, "kubeadm_1.34": true, "kubeadm134": true, "new-kubeadm": true,
		"kubeadm-operator": false, "kubeadm-control-plane-controller": false, "capi-kubeadmcontrolplane": false,
		"kubectl-edit": false, "": false,
	} {
		if got := (Writer{Manager: manager}).isKubeadm(); got != want {
			t.Errorf("%q: got %t", manager, got)
		}
	}
}
