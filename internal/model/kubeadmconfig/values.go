package kubeadmconfig

import (
	"fmt"
	"net"
	"net/url"
	"path"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"

	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// invalid collects the values that kubeadm init would refuse.
type invalid []Problem

// unless records a problem if the value is not valid. Its detail is the value, followed by fault.
func (list *invalid) unless(valid bool, field, value, fault, advice string) {
	if !valid {
		*list = append(*list, Problem{Field: field, Value: value, Detail: text.Show(value) + " " + fault, Advice: advice})
	}
}

// InvalidValues returns what kubeadm validates in a file, but not when it reads the ConfigMap.
func (c *Config) InvalidValues() []Problem {
	var list invalid
	c.checkSubnets(&list)
	list.unless(c.DNSDomain == "cluster.local" || isDNSName(c.DNSDomain), "networking.dnsDomain", c.DNSDomain,
		"is not a lower-case domain name.", "Write it like cluster.local.")
	list.unlessAbsolute("certificatesDir", c.CertificatesDir)
	for _, name := range c.CertSANs {
		// kubeadm lowers the case of these, and of no others.
		list.unless(isSAN(strings.ToLower(name)), "apiServer.certSANs", name, notASAN, "Write it without a scheme or a port.")
	}
	for _, repository := range c.ImageRepositories {
		list.unless(reference.ReferenceRegexp.MatchString(repository.Value+"/image"), repository.Field, repository.Value,
			"is not an image repository.", "Write it in lower case, with no scheme and no slash at the end.")
	}
	c.checkEncryptionAlgorithm(&list)
	for _, component := range c.Components() {
		for _, arg := range component.Args {
			list.unless(arg.Name != "", component.Field+".extraArgs", arg.Value,
				"is the value of an argument without a name.", "Give it one.")
		}
	}
	c.checkEtcd(&list)
	return list
}

// PlaceholderSANs returns the SANs that are still a template.
func (c *Config) PlaceholderSANs() []Problem {
	var list invalid
	check := func(field, name string) {
		list.unless(!placeholder.ForCloudInit(name), field, name,
			"is a placeholder. Nothing fills it in when kubeadm reads the ConfigMap, "+
				"so the certificates of a node that joins will lack that name.",
			"If clients need the name, write it out. Otherwise remove the entry.")
	}
	for _, name := range c.CertSANs {
		check("apiServer.certSANs", name)
	}
	for _, name := range c.LocalEtcdSANs {
		check(name.Field, name.Value)
	}
	return list
}

func (list *invalid) unlessAbsolute(field, file string) {
	list.unless(path.IsAbs(file), field, file, "is not an absolute path.", "Start it with a slash.")
}

const notASAN = "is not an address or a host name."

func (c *Config) checkEncryptionAlgorithm(list *invalid) {
	minor, ok := Minor(c.KubernetesVersion)
	if c.EncryptionAlgorithm == "" || !ok || minor > releases.Newest {
		return
	}
	var available []string
	fault := "is unknown."
	for _, algorithm := range releases.EncryptionAlgorithms() {
		if algorithm.Name == c.EncryptionAlgorithm {
			if algorithm.MayManage(minor) {
				return
			}
			fault = fmt.Sprintf("comes only with kubeadm 1.%d.", algorithm.Since)
		}
		if algorithm.Has(minor) {
			available = append(available, algorithm.Name)
		}
	}
	list.unless(false, "encryptionAlgorithm", c.EncryptionAlgorithm, fault, "Use one of "+text.List(available)+".")
}

func (c *Config) checkEtcd(list *invalid) {
	if c.External == nil {
		list.unlessAbsolute("etcd.local.dataDir", c.LocalEtcdDataDir)
		for _, name := range c.LocalEtcdSANs {
			list.unless(isSAN(name.Value), name.Field, name.Value, notASAN, "Write it in lower case, without a scheme or a port.")
		}
		return
	}

	client := c.KubeadmClient()
	for _, file := range client.Files() {
		if file.Value != "" {
			list.unlessAbsolute(file.Field, file.Value)
		}
	}
	hasPair := client.Cert.Value != "" && client.Key.Value != ""
	list.unless(!hasPair || client.CA.Value != "", client.CA.Field, client.Cert.Value,
		"is set as the certificate, but caFile is not.", "Set caFile to etcd's CA.")

	usesTLS := client.CA.Value != "" || client.Cert.Value != "" || client.Key.Value != ""
	for _, endpoint := range c.External.Endpoints {
		const field = "etcd.external.endpoints"
		parsed, err := url.Parse(endpoint)
		isURL := err == nil && parsed.Scheme != ""
		// Kamaji stores such endpoints, and nothing builds a manifest from them.
		if !usesTLS && isHostAndPort(endpoint) {
			continue
		}
		list.unless(isURL, field, endpoint, "is not a URL.", "Start it with https://, or with http:// if etcd has no TLS.")
		list.unless(!isURL || !usesTLS || parsed.Scheme == "https", field, endpoint,
			"does not use TLS, although TLS files are set.", "Start it with https://.")
	}
}

func isDNSName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func isHostAndPort(endpoint string) bool {
	_, port, _ := net.SplitHostPort(endpoint)
	return port != "" && validEndpoint(endpoint)
}

// isSAN leaves a placeholder to PlaceholderSANs.
func isSAN(name string) bool {
	return placeholder.ForCloudInit(name) || isDNSName(strings.TrimPrefix(name, "*.")) || netutils.ParseIPSloppy(name) != nil
}
