package kubeadmconfig

import (
	"net"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
)

// validate covers the two values that kubeadm parses as soon as it has fetched the configuration.
func (c *Config) validate() {
	if v := c.KubernetesVersion; v != "" && Release(v) == nil && !releaseLabel.MatchString(withoutBucket(v)) {
		c.fail("kubernetesVersion", v, text.Show(v)+" is not a full version.", "Write all three numbers, as in v1.30.4.")
	}
	if e := c.ControlPlaneEndpoint; e != "" && !validEndpoint(e) {
		fix := "Write a lower-case host name or an address, with or without :port."
		if strings.Contains(e, "://") {
			fix = "Leave out the scheme."
		}
		c.fail("controlPlaneEndpoint", e, text.Show(e)+" is not a host and port.", fix)
	}
}

func validEndpoint(endpoint string) bool {
	host, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		host, port = endpoint, ""
	}
	if n, _ := strconv.Atoi(port); port != "" && (n < 1 || n > 65535) {
		return false
	}
	return netutils.ParseIPSloppy(host) != nil || len(validation.IsDNS1123Subdomain(host)) == 0
}

// SameEndpoint reports whether a file's controlPlaneEndpoint is the stored one. On upload, kubeadm adds the API server's port.
func SameEndpoint(file, stored string) bool {
	if _, _, err := net.SplitHostPort(file); err != nil {
		return strings.EqualFold(strings.Trim(file, "[]"), hostname.Of(stored))
	}
	return strings.EqualFold(file, stored) || strings.EqualFold(file, net.JoinHostPort(stored, "6443"))
}
