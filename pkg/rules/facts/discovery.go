package facts

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Discovery reads the kubeconfig in cluster-info. It is zero unless that has one cluster, as kubeadm leaves it.
func Discovery(clusterInfo *corev1.ConfigMap) rule.Discovery {
	var discovery rule.Discovery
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
			discovery.CAs = append(discovery.CAs, nodereport.Digest(authority.RawSubjectPublicKeyInfo))
		}
	}
	return discovery
}
