package node

import (
	"cmp"
	"maps"
	"path"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Observed makes a Snapshot of what the API and the server itself show, with no file read.
func Observed(config *kubeadmconfig.Config, server facts.Server, known facts.Facts, upgradeTo uint, now time.Time) *Snapshot {
	s := &Snapshot{
		Config: config, IsObserved: true, Files: map[string]File{}, Pods: maps.Clone(server.Pods),
		NodeName: server.Name, Facts: known, UpgradeTo: upgradeTo, Patches: server.PatchesAt(now), Kubelet: server.KubeletAt(now),
	}
	// A pod that shows no flag at all does not say that it runs without any.
	maps.DeleteFunc(s.Pods, func(_ string, pod facts.Pod) bool { return len(pod.Flags) == 0 && !pod.IsWrapped })
	s.Self = append([]string{server.Name, s.Address()}, server.Addresses...)
	s.SettlePKI()
	if file := s.FileOf(apiServer, "tls-cert-file"); file != "" && server.Served() != nil {
		s.Files[file] = File{Certificates: server.Served()}
	}
	return s
}

// SettlePKI goes on with the directory that the API server uses, if that is not the stored one. One finding then stands for all that follows.
func (s *Snapshot) SettlePKI() {
	dir := path.Dir(s.FileOf(apiServer, "tls-cert-file"))
	for _, flag := range []string{"tls-cert-file", "client-ca-file", "service-account-signing-key-file"} {
		_, isStored := s.Config.APIServer.Last(flag)
		if isStored || !path.IsAbs(dir) || path.Dir(s.FileOf(apiServer, flag)) != dir || dir == path.Clean(s.Config.CertificatesDir) {
			return
		}
	}
	s.StoredPKI, s.Config = s.Config.CertificatesDir, s.Config.WithField("certificatesDir", dir)
}

// Stored returns the configuration as it is stored.
func (s *Snapshot) Stored() *kubeadmconfig.Config {
	if s.StoredPKI == "" {
		return s.Config
	}
	return s.Config.WithField("certificatesDir", s.StoredPKI)
}

// Derived starts a Snapshot of a node whose cluster cannot be asked.
func Derived() *Snapshot {
	return &Snapshot{IsDerived: true, Config: &kubeadmconfig.Config{}, Files: map[string]File{}, Pods: map[string]facts.Pod{}}
}

// Derive takes the configuration from the API server's manifest.
func (s *Snapshot) Derive() {
	flags := s.APIServer()
	s.Config = &kubeadmconfig.Config{
		Decoded: true, KubernetesVersion: s.Pods[apiServer].Version(), CertificatesDir: path.Dir(s.FileOf(apiServer, "client-ca-file")),
		ServiceSubnet: flags.Last("service-cluster-ip-range"), ClusterName: "kubernetes",
		DNSDomain: cmp.Or(strings.TrimPrefix(flags.Last("service-account-issuer"), "https://kubernetes.default.svc."), "cluster.local"),
	}
	if strings.Contains(s.Config.DNSDomain, "/") {
		s.Config.DNSDomain = "cluster.local"
	}
	if !s.Pods[kubeadmconfig.Etcd].Exists() {
		s.Config.External = &kubeadmconfig.ExternalEtcd{
			Endpoints: flags.List("etcd-servers"),
			CAFile:    s.FileOf(apiServer, "etcd-cafile"), CertFile: s.FileOf(apiServer, "etcd-certfile"), KeyFile: s.FileOf(apiServer, "etcd-keyfile"),
		}
	}
}
