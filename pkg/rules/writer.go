package rules

import (
	"regexp"
	"strings"
)

// Writer is who makes a write.
type Writer struct {
	// User is the authenticated user's name.
	User string
	// Manager is the field manager, or "" if unknown. It tells kubeadm from kubectl, and one server from another.
	Manager string
}

// KubeadmManager is the Manager of kubeadm's writes.
const KubeadmManager = "kubeadm"

// KubeOneManager is the Manager of KubeOne's writes.
const KubeOneManager = "kubeone"

func (w Writer) isKubeadm() bool { return isCopyOf(KubeadmManager, w.Manager) }
func (w Writer) isKubeOne() bool { return isCopyOf(KubeOneManager, w.Manager) }

// Controllers that are named after a program, such as kubeadm-operator, can take a denial.
var controllerName = regexp.MustCompile(`operator|controller|manager`)

// isCopyOf reports whether a field manager is a program under any file name. The manager is the file's name,
// and upgrades often run a copy such as kubeadm-v1.31.2-amd64, kubeadm-new or new-kubeadm.
func isCopyOf(program, manager string) bool {
	isNamedAfterIt := strings.HasPrefix(manager, program) || strings.HasSuffix(manager, program)
	return isNamedAfterIt && !controllerName.MatchString(manager)
}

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
