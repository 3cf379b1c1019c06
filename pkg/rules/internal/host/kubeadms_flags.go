package host

import (
	"path"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
)

// perNode marks a flag whose value kubeadm works out on each node, so that any may be its own.
var perNode []string

// kubeadmsFlags returns the flags that kubeadm gives a component by itself, in any version from 1.22 to
// releases.Newest. Each has the values that it may take, the usual one first.
func kubeadmsFlags(component string, config *kubeadmconfig.Config) map[string][]string {
	pki := func(name string) []string { return []string{path.Join(config.CertificatesDir, name)} }
	switch component {
	case kubeadmconfig.APIServer:
		return map[string][]string{
			"advertise-address":                  perNode,
			"secure-port":                        perNode,
			"allow-privileged":                   {"true"},
			"authorization-mode":                 {"Node,RBAC"},
			"client-ca-file":                     pki("ca.crt"),
			"enable-admission-plugins":           {"NodeRestriction"},
			"enable-bootstrap-token-auth":        {"true"},
			"kubelet-client-certificate":         pki("apiserver-kubelet-client.crt"),
			"kubelet-client-key":                 pki("apiserver-kubelet-client.key"),
			"kubelet-preferred-address-types":    {"InternalIP,ExternalIP,Hostname"},
			"proxy-client-cert-file":             pki("front-proxy-client.crt"),
			"proxy-client-key-file":              pki("front-proxy-client.key"),
			"requestheader-allowed-names":        {"front-proxy-client"},
			"requestheader-client-ca-file":       pki("front-proxy-ca.crt"),
			"requestheader-extra-headers-prefix": {"X-Remote-Extra-"},
			"requestheader-group-headers":        {"X-Remote-Group"},
			"requestheader-username-headers":     {"X-Remote-User"},
			"service-account-issuer":             {config.DefaultIssuer()},
			"service-account-key-file":           pki("sa.pub"),
			"service-account-signing-key-file":   pki("sa.key"),
			"service-cluster-ip-range":           {config.ServiceSubnet},
			"tls-cert-file":                      pki("apiserver.crt"),
			"tls-private-key-file":               pki("apiserver.key"),
		}
	case kubeadmconfig.ControllerManager:
		flags := clientFlags("/etc/kubernetes/controller-manager.conf")
		flags["client-ca-file"], flags["root-ca-file"] = pki("ca.crt"), pki("ca.crt")
		flags["cluster-name"] = []string{config.ClusterName}
		// These two are empty with an external CA.
		flags["cluster-signing-cert-file"] = append(pki("ca.crt"), "")
		flags["cluster-signing-key-file"] = append(pki("ca.key"), "")
		flags["controllers"] = []string{"*,bootstrapsigner,tokencleaner"}
		flags["requestheader-client-ca-file"] = pki("front-proxy-ca.crt")
		flags["service-account-private-key-file"] = pki("sa.key")
		flags["use-service-account-credentials"] = []string{"true"}
		if config.PodSubnet != "" {
			flags["allocate-node-cidrs"] = []string{"true"}
			flags["cluster-cidr"] = []string{config.PodSubnet}
			flags["service-cluster-ip-range"] = []string{config.ServiceSubnet}
		}
		return flags
	case kubeadmconfig.Scheduler:
		return clientFlags("/etc/kubernetes/scheduler.conf")
	}
	flags := map[string][]string{
		"name": perNode, "initial-cluster": perNode, "initial-cluster-state": perNode,
		"advertise-client-urls": perNode, "initial-advertise-peer-urls": perNode, "listen-client-urls": perNode, "listen-peer-urls": perNode,
		"listen-metrics-urls": {"http://127.0.0.1:2381", "http://[::1]:2381"},
		"snapshot-count":      {"10000"},
	}
	for flag, value := range releases.KubeadmEtcdFlags() {
		flags[flag] = []string{value}
	}
	return flags
}

func clientFlags(kubeconfig string) map[string][]string {
	return map[string][]string{
		"kubeconfig": {kubeconfig}, "authentication-kubeconfig": {kubeconfig}, "authorization-kubeconfig": {kubeconfig},
		"bind-address": {"127.0.0.1", "::1"}, "leader-elect": {"true"},
		// Up to 1.22.
		"port": {"0"},
	}
}
