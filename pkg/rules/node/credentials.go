package node

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// The kubeconfigs that no static pod names.
const (
	KubeletKubeconfig    = "/etc/kubernetes/kubelet.conf"
	AdminKubeconfig      = "/etc/kubernetes/admin.conf"
	superAdminKubeconfig = "/etc/kubernetes/super-admin.conf"
)

// keyFlags are those that name a certificate, a CA or a key, by static pod.
var keyFlags = map[string][]string{
	kubeadmconfig.APIServer: {
		"client-ca-file", "tls-cert-file", "tls-private-key-file", "kubelet-client-certificate", "kubelet-client-key", "kubelet-certificate-authority",
		"requestheader-client-ca-file", "proxy-client-cert-file", "proxy-client-key-file",
		"service-account-key-file", "service-account-signing-key-file", "etcd-cafile", "etcd-certfile", "etcd-keyfile",
	},
	kubeadmconfig.ControllerManager: {
		"client-ca-file", "root-ca-file", "requestheader-client-ca-file", "cluster-signing-cert-file", "cluster-signing-key-file",
		"service-account-private-key-file",
	},
	kubeadmconfig.Etcd: {"cert-file", "peer-cert-file", "peer-trusted-ca-file"},
}

// KeyFiles returns where the node has the certificates and keys that its static pods name.
func (s *Snapshot) KeyFiles() []string {
	var files []string
	for _, pod := range slices.Sorted(maps.Keys(keyFlags)) {
		for _, flag := range keyFlags[pod] {
			files = append(files, s.FilesOf(pod, flag)...)
		}
	}
	return files
}

// KubeconfigFiles returns where the node has, or may have, its kubeconfigs.
func (s *Snapshot) KubeconfigFiles() []string {
	return slices.Concat(
		s.FilesOf(kubeadmconfig.ControllerManager, "kubeconfig"), s.FilesOf(kubeadmconfig.Scheduler, "kubeconfig"),
		[]string{KubeletKubeconfig, AdminKubeconfig, superAdminKubeconfig})
}

// CAKeyFiles returns the keys without which kubeadm cannot sign here. Only their presence matters.
func (s *Snapshot) CAKeyFiles() []string {
	return []string{s.inPKI("ca.key"), s.inPKI("front-proxy-ca.key"), s.inPKI("etcd/ca.key")}
}

// FilesOf returns where the node has the files that a static pod's flag names.
func (s *Snapshot) FilesOf(pod, flag string) []string {
	var files []string
	for _, value := range s.Pods[pod].Flags[flag] {
		if path.IsAbs(value) {
			onHost, _ := kubeadmconfig.Component{Mounts: s.Pods[pod].Mounts}.OnHost(value)
			files = append(files, cmp.Or(onHost, path.Clean(value)))
		}
	}
	return files
}

// FileOf is FilesOf for a flag of which the last one counts. It is "" if there is none.
func (s *Snapshot) FileOf(pod, flag string) string {
	files := append([]string{""}, s.FilesOf(pod, flag)...)
	return files[len(files)-1]
}

func (s *Snapshot) inPKI(name string) string { return path.Join(s.Config.CertificatesDir, name) }

func fieldOf(pod, flag string) string { return pod + ".yaml --" + flag }

// credential is a certificate and its key, as a component or an administrator uses them.
type credential struct {
	field string
	// certFile and keyFile are paths. Both are the kubeconfig's own where it embeds them.
	certFile, keyFile string
	cert, key         File
	// judge is the CA file that must vouch for it, or "" if no single file does.
	judge string
	// user is who needs a restart to load it again, and empty for an administrator's.
	user string
	// made is how kubeadm makes it.
	made artifact
}

// credentials returns those of the API server and of the kubeconfigs. The stored etcd files have rules of their own.
func (s *Snapshot) credentials() []credential {
	const pod = kubeadmconfig.APIServer
	clientCA := s.FileOf(pod, "client-ca-file")

	var all []credential
	add := func(certFlag, keyFlag, judge string, made artifact) {
		if cert, key := s.FileOf(pod, certFlag), s.FileOf(pod, keyFlag); cert != "" && key != "" {
			all = append(all, credential{fieldOf(pod, certFlag), cert, key, s.Files[cert], s.Files[key], judge, "the API server", made})
		}
	}
	add("tls-cert-file", "tls-private-key-file", "", apiServerPair)
	add("kubelet-client-certificate", "kubelet-client-key", clientCA, kubeletClientPair)
	add("proxy-client-cert-file", "proxy-client-key-file", s.FileOf(pod, "requestheader-client-ca-file"), frontProxyPair)
	// With kubespray each API server runs with its node's own pair, whichever one is stored.
	if !slices.Contains(hostPaths(s.Config, s.Config.Files()), s.FileOf(pod, "etcd-certfile")) {
		add("etcd-certfile", "etcd-keyfile", s.FileOf(pod, "etcd-cafile"), runningEtcdPair)
	}

	for _, file := range s.KubeconfigFiles() {
		if k := s.Kubeconfigs[file]; k.HasCertificate {
			user, made := s.userOf(file)
			all = append(all, credential{path.Base(file), cmp.Or(k.CertFile, file), cmp.Or(k.KeyFile, file), k.Cert, k.Key, clientCA, user, made})
		}
	}
	return all
}

// userOf says who uses a kubeconfig, and how kubeadm makes it.
func (s *Snapshot) userOf(file string) (user string, made artifact) {
	user, phase := "the scheduler", "scheduler"
	switch file {
	case AdminKubeconfig:
		user, phase = "", "admin"
	case superAdminKubeconfig:
		user, phase = "", "super-admin"
	case KubeletKubeconfig:
		user, phase = kubelet, "kubelet"
	case s.FileOf(kubeadmconfig.ControllerManager, "kubeconfig"):
		user, phase = "the controller manager", "controller-manager"
	}
	return user, artifact{phase: phase, ca: "ca", kubeconfig: file}
}

// These users have a restart of their own.
const (
	kubelet   = "the kubelet"
	localEtcd = "etcd"
)
