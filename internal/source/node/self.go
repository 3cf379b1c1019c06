package node

import (
	"fmt"
	"os"
	"strings"

	certutil "k8s.io/client-go/util/cert"
)

const kubeletKubeconfig = "/etc/kubernetes/kubelet.conf"

// NodeName returns the name under which the kubelet registered, or else the host name.
func (r Root) NodeName() (string, error) {
	if name := r.kubeletName(); name != "" {
		return name, nil
	}
	name, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("cannot tell this node's name (pass --node): %w", err)
	}
	return strings.ToLower(name), nil
}

// kubeletName reads it from the kubelet's client certificate.
func (r Root) kubeletName() string {
	file, _ := r.Find(kubeletKubeconfig)
	config, err := r.LoadKubeconfig(file, "")
	if err != nil {
		return ""
	}
	certificates, err := certutil.ParseCertsPEM(config.CertData)
	if err != nil {
		certificates, err = certutil.CertsFromFile(config.CertFile)
	}
	if err != nil {
		return ""
	}
	name, isNode := strings.CutPrefix(certificates[0].Subject.CommonName, "system:node:")
	if !isNode {
		return ""
	}
	return name
}

// Distribution returns k3s or RKE2 on a node of one of those, and otherwise "".
func (r Root) Distribution() string {
	for _, name := range []string{"k3s", "RKE2"} {
		for _, parent := range []string{"/etc/rancher/", "/var/lib/rancher/"} {
			if _, found := r.Find(parent + strings.ToLower(name)); found {
				return name
			}
		}
	}
	return ""
}
