package facts

import (
	"crypto/x509"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
)

// DiscoveryOf reads the kubeconfig in cluster-info. It is zero unless that has one cluster, as kubeadm leaves it.
func DiscoveryOf(clusterInfo *corev1.ConfigMap) Discovery {
	var discovery Discovery
	document := clusterInfo.Data["kubeconfig"]
	if len(document) > kubeadmconfig.MaxBytes || yamlguard.CheckAliases(document) != nil {
		return discovery
	}
	config, err := clientcmd.Load([]byte(document))
	if err != nil || len(config.Clusters) != 1 {
		return discovery
	}
	for _, cluster := range config.Clusters {
		discovery.Server = text.WithoutKey(cluster.Server)
		discovery.CAs, _ = certutil.ParseCertsPEM(cluster.CertificateAuthorityData)
	}
	return discovery
}

// Discovery is what kube-public/cluster-info tells a node that joins.
type Discovery struct {
	// Server is a URL, and empty if cluster-info is unknown.
	Server string
	CAs    []*x509.Certificate
}

// Trusts reports whether a node that joins would accept a server's certificate, as served or else as reported.
func (d Discovery) Trusts(server Server, now time.Time) (trusts, isKnown bool) {
	switch keys := server.KeysAt(now); {
	case d.CAs == nil:
	case server.Served() != nil:
		return chain.LeadsTo(server.Served(), d.CAs, now), true
	case keys != nil && len(keys.ServingCAs) > 0:
		return slices.ContainsFunc(d.CAs, func(ca *x509.Certificate) bool {
			return slices.Contains(keys.ServingCAs, KeyDigest(ca.RawSubjectPublicKeyInfo))
		}), true
	}
	return false, false
}
