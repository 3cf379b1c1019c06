package facts

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
)

// DiscoveryOf reads the kubeconfig in cluster-info. It is zero unless that has one cluster, as kubeadm leaves it.
func DiscoveryOf(clusterInfo *corev1.ConfigMap) Discovery {
	var discovery Discovery
	document := clusterInfo.Data["kubeconfig"]
	if yamlguard.CheckAliases(document) != nil {
		return discovery
	}
	config, err := clientcmd.Load([]byte(document))
	if err != nil || len(config.Clusters) != 1 {
		return discovery
	}
	for _, cluster := range config.Clusters {
		discovery.Server = text.WithoutKey(cluster.Server)
		authorities, _ := certutil.ParseCertsPEM(cluster.CertificateAuthorityData)
		for _, authority := range authorities {
			discovery.CAs = append(discovery.CAs, KeyDigest(authority.RawSubjectPublicKeyInfo))
		}
	}
	return discovery
}

// Discovery is what kube-public/cluster-info tells a node that joins.
type Discovery struct {
	// Server is a URL, and empty if cluster-info is unknown.
	Server string
	// CAs are the digests of the CAs' public keys.
	CAs []string
}
