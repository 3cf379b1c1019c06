package host

import (
	"cmp"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// credential is a certificate and its key, as a component or an administrator uses them.
type credential struct {
	field string
	// certFile and keyFile are paths. Both are the kubeconfig's own where it embeds them.
	certFile, keyFile string
	cert, key         node.File
	// judge is the CA file that must vouch for it, or "" if no single file does.
	judge    string
	isClient bool
	// user is who needs a restart to load it again, and empty for an administrator's.
	user string
	// made is how kubeadm makes it.
	made artifact
}

// These users have a restart of their own.
const (
	kubelet   = "the kubelet"
	localEtcd = "etcd"
)

// credentials returns those of the API server and of the kubeconfigs. The stored etcd files have rules of their own.
func (s *Node) credentials() []credential {
	clientCA := s.FileOf(apiServer, "client-ca-file")
	var all []credential
	add := func(certFlag, keyFlag, judge string, made artifact) {
		if cert, key := s.FileOf(apiServer, certFlag), s.FileOf(apiServer, keyFlag); cert != "" && key != "" {
			all = append(all, credential{fieldOf(apiServer, certFlag), cert, key, s.File(cert), s.File(key), judge, made != apiServerPair, "the API server", made})
		}
	}
	add("tls-cert-file", "tls-private-key-file", "", apiServerPair)
	add("kubelet-client-certificate", "kubelet-client-key", clientCA, kubeletClientPair)
	add("proxy-client-cert-file", "proxy-client-key-file", s.FileOf(apiServer, "requestheader-client-ca-file"), frontProxyPair)
	// With kubespray each API server runs with its node's own pair, whichever one is stored.
	if !slices.Contains(hostPaths(s.Config, s.Config.Files()), s.FileOf(apiServer, "etcd-certfile")) {
		add("etcd-certfile", "etcd-keyfile", s.FileOf(apiServer, "etcd-cafile"), runningEtcdPair)
	}
	for _, file := range s.KubeconfigFiles() {
		if k := s.Kubeconfigs[file]; k.HasCertificate {
			user, made := s.userOf(file)
			all = append(all, credential{path.Base(file), cmp.Or(k.CertFile, file), cmp.Or(k.KeyFile, file), k.Cert, k.Key, clientCA, true, user, made})
		}
	}
	return all
}

// etcdCredential is one of the stored configuration's.
func (s *Node) etcdCredential(identity kubeadmconfig.Identity) credential {
	c := credential{
		field: identity.Cert.Field, certFile: s.Config.HostPathOf(identity.Cert), keyFile: s.Config.HostPathOf(identity.Key),
		cert: s.File(identity.Cert.Value), key: s.File(identity.Key.Value), judge: identity.CA.Value, isClient: identity.IsClient,
	}
	c.made, _ = s.kubeadmsPair(c.certFile)
	// Only kubeadm uses the health check's pair, so nothing needs a restart for it.
	c.user = map[artifact]string{etcdServerPair: localEtcd, etcdPeerPair: localEtcd, etcdClientPair: "the API server"}[c.made]
	return c
}

// userOf says who uses a kubeconfig, and how kubeadm makes it.
func (s *Node) userOf(file string) (user string, made artifact) {
	user, phase := "the scheduler", "scheduler"
	switch file {
	case node.AdminKubeconfig:
		user, phase = "", "admin"
	case node.SuperAdminKubeconfig:
		user, phase = "", "super-admin"
	case node.KubeletKubeconfig:
		user, phase = kubelet, "kubelet"
	case s.FileOf(kubeadmconfig.ControllerManager, "kubeconfig"):
		user, phase = "the controller manager", "controller-manager"
	}
	return user, artifact{phase: phase, ca: "ca", kubeconfig: file}
}
