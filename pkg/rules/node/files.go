package node

import (
	"crypto/x509"
	"maps"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// The kubeconfigs that no static pod names.
const (
	KubeletKubeconfig    = "/etc/kubernetes/kubelet.conf"
	AdminKubeconfig      = "/etc/kubernetes/admin.conf"
	SuperAdminKubeconfig = "/etc/kubernetes/super-admin.conf"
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
		[]string{KubeletKubeconfig, AdminKubeconfig, SuperAdminKubeconfig})
}

// FilesOf returns where the node has the files that a static pod's flag names.
func (s *Snapshot) FilesOf(pod, flag string) []string {
	var files []string
	for _, value := range s.Pods[pod].Flags[flag] {
		if path.IsAbs(value) {
			files = append(files, s.Pods[pod].OnHost(value))
		}
	}
	return files
}

// FileOf is FilesOf for a flag of which the last one counts. It is "" if there is none.
func (s *Snapshot) FileOf(pod, flag string) string {
	files := append([]string{""}, s.FilesOf(pod, flag)...)
	return files[len(files)-1]
}

// InPKI returns the path of a file below certificatesDir.
func (s *Snapshot) InPKI(name string) string { return path.Join(s.Config.CertificatesDir, name) }

// ManifestDir is where kubeadm writes the static pods.
const ManifestDir = "/etc/kubernetes/manifests/"

// APIServer returns the flags of that pod, and nil if the node has none.
func (s *Snapshot) APIServer() flags.Flags { return s.Pods[kubeadmconfig.APIServer].Flags }

// Etcd is APIServer for local etcd.
func (s *Snapshot) Etcd() flags.Flags { return s.Pods[kubeadmconfig.Etcd].Flags }

// File returns what is at a path. One that was not looked at is Unseen.
func (s *Snapshot) File(path string) File {
	if file, read := s.Files[path]; read {
		return file
	}
	return File{Unseen: true}
}

// Has reports whether a file is known to be there.
func (s *Snapshot) Has(path string) bool { return s.File(path).Absence == "" && !s.File(path).Unseen }

// Served returns the API server's certificate and those above it, or nil.
func (s *Snapshot) Served() []*x509.Certificate {
	return s.Files[s.FileOf(kubeadmconfig.APIServer, "tls-cert-file")].Certificates
}

// ReloadsEncryption reports whether the API server takes up a changed encryption file without a restart.
func (s *Snapshot) ReloadsEncryption() bool {
	return s.APIServer().IsOn("encryption-provider-config-automatic-reload")
}

// RotatedKubeletPair is where a kubelet keeps the certificate that it renews.
const RotatedKubeletPair = "/var/lib/kubelet/pki/kubelet-client-current.pem"

// IsJoining is true for a machine that has neither a static pod nor a kubelet.conf, and so is about to join.
func (s *Snapshot) IsJoining() bool {
	return s.HasNoManifests && s.Kubeconfigs[KubeletKubeconfig].Absence != ""
}

// The kubelet's files.
const (
	KubeletConfigFile  = "/var/lib/kubelet/config.yaml"
	KubeadmFlagsFile   = "/var/lib/kubelet/kubeadm-flags.env"
	KubesprayFlagsFile = "/etc/kubernetes/kubelet.env"
)
