package rules

import "regexp"

// Writer is who makes a write.
type Writer struct {
	// User is the authenticated user's name.
	User string
	// Manager is the field manager, or "" if unknown. It tells kubeadm from kubectl, and one server from another.
	Manager string
}

// KubeadmManager is the Manager of kubeadm's writes.
const KubeadmManager = "kubeadm"

// A program's field manager is its file name, and upgrades often run a copy such as kubeadm-v1.31.2-amd64.
var kubeadmProgram = regexp.MustCompile(`^kubeadm([-_.]?v?[0-9].*)?$`)

func (w Writer) isKubeadm() bool { return kubeadmProgram.MatchString(w.Manager) }

// KubeOneManager is the Manager of KubeOne's writes.
const KubeOneManager = "kubeone"

var kubeOneProgram = regexp.MustCompile(`^kubeone([-_.]?v?[0-9].*)?$`)

func (w Writer) isKubeOne() bool { return kubeOneProgram.MatchString(w.Manager) }

// WriterOf works out who makes a write. optionsManager is the field manager in the request's options,
// which kubectl sets and kubeadm and k3s do not.
func WriterOf(stored, proposed *Object, user, optionsManager string) Writer {
	writer := Writer{User: user, Manager: optionsManager}
	// An update takes a field over only by changing it. Otherwise the owner is an earlier writer.
	if optionsManager != "" || proposed == nil || stored != nil && sameGuardedField(stored, proposed) {
		return writer
	}
	writer.Manager = proposed.manager
	// An object without managedFields gains none on update.
	if !proposed.tracked && proposed.configMap != nil && user == "kubernetes-admin" {
		writer.Manager = KubeadmManager
	}
	return writer
}

func sameGuardedField(a, b *Object) bool {
	if a.configMap != nil {
		return a.configMap.SameText(b.configMap)
	}
	return a.secret.SamePair(b.secret)
}
