package node

import (
	"cmp"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// Artifact is a pair or a kubeconfig that one of kubeadm's phases makes.
type Artifact struct {
	Phase string
	// Stem and CA are below certificatesDir, without .crt and .key. Kubeconfig is its path, if it is one.
	Stem, CA, Kubeconfig string
	// User is the component that loads a pair, if any.
	User string
	// SubjectVaries is true if kubeadm's releases give it different groups.
	SubjectVaries bool
}

const apiServer = kubeadmconfig.APIServer

// The artifacts that a rule names.
var (
	APIServerPair  = Artifact{Phase: "apiserver", Stem: "apiserver", CA: "ca", User: apiServer}
	EtcdServerPair = Artifact{Phase: "etcd-server", Stem: "etcd/server", CA: "etcd/ca", User: kubeadmconfig.Etcd}
	EtcdPeerPair   = Artifact{Phase: "etcd-peer", Stem: "etcd/peer", CA: "etcd/ca", User: kubeadmconfig.Etcd}
	KubeletConf    = Artifact{Phase: "kubelet", CA: "ca", Kubeconfig: KubeletKubeconfig}
)

// Artifacts is the one table of all that kubeadm signs for a node.
var Artifacts = []Artifact{
	APIServerPair, EtcdServerPair, EtcdPeerPair, KubeletConf,
	{Phase: "apiserver-kubelet-client", Stem: "apiserver-kubelet-client", CA: "ca", User: apiServer, SubjectVaries: true},
	{Phase: "front-proxy-client", Stem: "front-proxy-client", CA: "front-proxy-ca", User: apiServer},
	{Phase: "apiserver-etcd-client", Stem: "apiserver-etcd-client", CA: "etcd/ca", User: apiServer},
	{Phase: "etcd-healthcheck-client", Stem: "etcd/healthcheck-client", CA: "etcd/ca"},
	{Phase: "controller-manager", CA: "ca", Kubeconfig: "/etc/kubernetes/controller-manager.conf"},
	{Phase: "scheduler", CA: "ca", Kubeconfig: "/etc/kubernetes/scheduler.conf"},
	{Phase: "admin", CA: "ca", Kubeconfig: AdminKubeconfig, SubjectVaries: true},
	{Phase: "super-admin", CA: "ca", Kubeconfig: SuperAdminKubeconfig, SubjectVaries: true},
}

// RenewalName is what kubeadm certs renew calls it.
func (a Artifact) RenewalName() string {
	if a.Kubeconfig != "" {
		return path.Base(a.Kubeconfig)
	}
	return a.Phase
}

// MadeAt returns the artifact that kubeadm makes at a path, or zero.
func (s *Snapshot) MadeAt(file string) Artifact {
	for _, made := range Artifacts {
		if file == made.Kubeconfig && file != "" || made.Stem != "" && (file == s.InPKI(made.Stem+".crt") || file == s.InPKI(made.Stem+".key")) {
			return made
		}
	}
	return Artifact{}
}

// Credential is a certificate and its key, as a component or an administrator uses them.
type Credential struct {
	// Field is where a finding on it stands.
	Field string
	// CertFile and KeyFile are paths. Both are the kubeconfig's own where it embeds them.
	CertFile, KeyFile string
	Cert, Key         File
	// Judge is the CA file that must vouch for it, or "" if no single file does.
	Judge    string
	IsClient bool
	// User is the component that needs a restart to load it again, if any.
	User string
	// Made is zero unless it stands where kubeadm makes one.
	Made Artifact
}

// IsKubeadms reports whether both halves are where kubeadm writes them.
func (s *Snapshot) IsKubeadms(c Credential) bool {
	return c.Made == KubeletConf || c.Made.Phase != "" && s.MadeAt(c.CertFile) == c.Made && s.MadeAt(c.KeyFile) == c.Made
}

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
	return Credential{pod + ".yaml --" + certFlag, cert, key, s.File(cert), s.File(key), s.FileOf(pod, caFlag), caFlag != "", pod, s.MadeAt(cert)}
}

// CredentialIn returns that of a kubeconfig, which may have none.
func (s *Snapshot) CredentialIn(file string) Credential {
	k := s.Kubeconfigs[file]
	c := Credential{path.Base(file), cmp.Or(k.CertFile, file), cmp.Or(k.KeyFile, file), k.Cert, k.Key, s.FileOf(apiServer, "client-ca-file"), true, "", s.MadeAt(file)}
	for _, component := range []string{kubeadmconfig.ControllerManager, kubeadmconfig.Scheduler} {
		if s.FileOf(component, "kubeconfig") == file {
			c.User = component
		}
	}
	return c
}

// EtcdCredential returns one of the stored configuration's.
func (s *Snapshot) EtcdCredential(identity kubeadmconfig.Identity) Credential {
	cert, key := s.Config.HostPathOf(identity.Cert), s.Config.HostPathOf(identity.Key)
	made := s.MadeAt(cert)
	return Credential{identity.Cert.Field, cert, key, s.File(identity.Cert.Value), s.File(identity.Key.Value), identity.CA.Value, identity.IsClient, made.User, made}
}

// AllCredentials is Credentials and etcd's.
func (s *Snapshot) AllCredentials() []Credential {
	all := s.Credentials()
	for _, identity := range s.Config.Identities() {
		all = append(all, s.EtcdCredential(identity))
	}
	return all
}
