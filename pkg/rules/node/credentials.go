package node

import (
	"cmp"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

const apiServer = kubeadmconfig.APIServer

// kubeadmsPairs are the key pairs that kubeadm signs on each node, below certificatesDir, with the component that loads each.
var kubeadmsPairs = map[string]string{
	"apiserver": apiServer, "apiserver-kubelet-client": apiServer, "front-proxy-client": apiServer, "apiserver-etcd-client": apiServer,
	"etcd/server": kubeadmconfig.Etcd, "etcd/peer": kubeadmconfig.Etcd, "etcd/healthcheck-client": "",
}

// sharedFiles are those below certificatesDir that a join copies from the first node.
var sharedFiles = []string{"ca.crt", "ca.key", "sa.pub", "sa.key", "front-proxy-ca.crt", "front-proxy-ca.key", "etcd/ca.crt", "etcd/ca.key"}

// pairAt returns the component that loads a file, and whether the file is half of one of kubeadm's own key pairs.
func (s *Snapshot) pairAt(file string) (component string, isKubeadms bool) {
	for stem, component := range kubeadmsPairs {
		if file == s.InPKI(stem+".crt") || file == s.InPKI(stem+".key") {
			return component, true
		}
	}
	return "", false
}

// IsSignedByKubeadm reports whether a file is half of a key pair that kubeadm makes on each node.
func (s *Snapshot) IsSignedByKubeadm(file string) bool {
	_, isKubeadms := s.pairAt(file)
	return isKubeadms
}

// ComesWithJoin reports whether kubeadm join makes a file, or copies it from the first node.
func (s *Snapshot) ComesWithJoin(file string) bool {
	isEtcdClients := func(setting kubeadmconfig.Setting) bool { return setting.Value == file }
	isShared := func(name string) bool { return s.InPKI(name) == file }
	isKubeconfig := path.Dir(file) == path.Dir(AdminKubeconfig) &&
		slices.Contains([]string{"admin.conf", "kubelet.conf", "controller-manager.conf", "scheduler.conf"}, path.Base(file))
	return s.IsSignedByKubeadm(file) || isKubeconfig || slices.ContainsFunc(sharedFiles, isShared) ||
		slices.ContainsFunc(s.Config.KubeadmClient().Files(), isEtcdClients)
}

// Credential is a certificate and its key, as a component or an administrator uses them.
type Credential struct {
	// Field is where a finding on it stands.
	Field string
	// CertFile and KeyFile are paths. Both are the kubeconfig's own where it embeds them.
	CertFile, KeyFile string
	Cert, Key         File
	// CAFile is the one that it must chain to, or "" if no single file says.
	CAFile   string
	IsClient bool
	// Component is the static pod that loads it, if any. Kubeconfig is the file that holds or names it, if any.
	Component, Kubeconfig string
}

// IsKubelets reports whether it is the kubelet's client certificate.
func (c Credential) IsKubelets() bool { return c.Kubeconfig == KubeletKubeconfig }

// IsAdministrators reports whether only a person or kubeadm uses it, and nothing that runs on the node.
func (c Credential) IsAdministrators() bool { return c.Component == "" && !c.IsKubelets() }

// Credentials returns those of the API server and of the kubeconfigs, but for the stored etcd files.
func (s *Snapshot) Credentials() []Credential {
	all := []Credential{
		s.CredentialOf(apiServer, "tls-cert-file", "tls-private-key-file", ""),
		s.CredentialOf(apiServer, "kubelet-client-certificate", "kubelet-client-key", "client-ca-file"),
		s.CredentialOf(apiServer, "proxy-client-cert-file", "proxy-client-key-file", "requestheader-client-ca-file"),
	}
	// With kubespray each API server runs with its node's own pair, whichever one is stored.
	running := s.CredentialOf(apiServer, "etcd-certfile", "etcd-keyfile", "etcd-cafile")
	if !slices.ContainsFunc(s.Config.Files(), func(file kubeadmconfig.Setting) bool { return s.Config.HostPathOf(file) == running.CertFile }) {
		all = append(all, running)
	}
	for _, file := range s.KubeconfigFiles() {
		if s.Kubeconfigs[file].HasCertificate {
			all = append(all, s.CredentialIn(file))
		}
	}
	return slices.DeleteFunc(all, func(c Credential) bool { return c.CertFile == "" || c.KeyFile == "" })
}

// CredentialOf returns the one that a pod's flags name. Only a client's has a flag for its CA.
func (s *Snapshot) CredentialOf(pod, certFlag, keyFlag, caFlag string) Credential {
	cert, key := s.FileOf(pod, certFlag), s.FileOf(pod, keyFlag)
	return Credential{
		Field: pod + ".yaml --" + certFlag, CertFile: cert, KeyFile: key, Cert: s.File(cert), Key: s.File(key),
		CAFile: s.FileOf(pod, caFlag), IsClient: caFlag != "", Component: pod,
	}
}

// CredentialIn returns that of a kubeconfig, which may have none.
func (s *Snapshot) CredentialIn(file string) Credential {
	k := s.Kubeconfigs[file]
	c := Credential{
		Field: path.Base(file), CertFile: cmp.Or(k.CertFile, file), KeyFile: cmp.Or(k.KeyFile, file), Cert: k.Cert, Key: k.Key,
		CAFile: s.FileOf(apiServer, "client-ca-file"), IsClient: true, Kubeconfig: file,
	}
	for _, component := range []string{kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler} {
		if s.FileOf(component, "kubeconfig") == file {
			c.Component = component
		}
	}
	return c
}

// EtcdCredential returns one of the stored configuration's.
func (s *Snapshot) EtcdCredential(identity kubeadmconfig.Identity) Credential {
	cert, key := s.Config.HostPathOf(identity.Cert), s.Config.HostPathOf(identity.Key)
	component, _ := s.pairAt(cert)
	return Credential{
		Field: identity.Cert.Field, CertFile: cert, KeyFile: key, Cert: s.File(identity.Cert.Value), Key: s.File(identity.Key.Value),
		CAFile: identity.CA.Value, IsClient: identity.IsClient, Component: component,
	}
}
