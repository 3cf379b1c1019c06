package kubeadmconfig

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"

	"github.com/certlatch/certlatch/internal/text"
)

// invalid collects the values that kubeadm init would refuse.
type invalid []Problem

// unless records a fault, which ends the sentence that starts with the value.
func (list *invalid) unless(valid bool, field, value, fault string) {
	if !valid {
		*list = append(*list, Problem{Field: field, Value: value, Detail: text.Show(value) + " " + fault})
	}
}

// InvalidValues returns what kubeadm validates in a file, but not when it reads the ConfigMap.
func (c *Config) InvalidValues() []Problem {
	var list invalid
	c.checkSubnets(&list)
	list.unless(isDNSName(c.DNSDomain), "networking.dnsDomain", c.DNSDomain, "is not a lower-case domain name. Correct it.")
	list.unless(path.IsAbs(c.CertificatesDir), "certificatesDir", c.CertificatesDir, notAbsolute)
	for _, name := range c.CertSANs {
		// kubeadm lowers the case of these, and of no others.
		list.unless(isSAN(strings.ToLower(name)), "apiServer.certSANs", name, notASAN)
	}
	for _, repository := range c.ImageRepositories {
		list.unless(reference.ReferenceRegexp.MatchString(repository.Value+"/image"), repository.Field, repository.Value,
			"is not an image repository. Write it in lower case, with no scheme and no slash at the end.")
	}
	if c.EncryptionAlgorithm != "" && c.IsOfKnownVersion() {
		known := []string{"RSA-2048", "RSA-3072", "RSA-4096", "ECDSA-P256", "ECDSA-P384"}
		list.unless(slices.Contains(known, c.EncryptionAlgorithm), "encryptionAlgorithm", c.EncryptionAlgorithm, "is unknown. kubeadm has "+text.List(known)+".")
	}
	for _, component := range c.Components() {
		for _, arg := range component.Args {
			list.unless(arg.Name != "", component.Field+".extraArgs", arg.Value, "is the value of an argument without a name. Give it one.")
		}
	}
	c.checkEtcd(&list)
	return list
}

const (
	notAbsolute = "is not an absolute path. Start it with a slash."
	notASAN     = "is not an address or a host name. Write it without a scheme or a port."
)

func (c *Config) checkEtcd(list *invalid) {
	if c.External == nil {
		list.unless(path.IsAbs(c.LocalEtcdDataDir), "etcd.local.dataDir", c.LocalEtcdDataDir, notAbsolute)
		for _, name := range c.LocalEtcdSANs {
			list.unless(isSAN(name.Value), name.Field, name.Value, notASAN+" Use lower case.")
		}
		return
	}

	client := c.KubeadmClient()
	for _, file := range client.Files() {
		list.unless(file.Value == "" || path.IsAbs(file.Value), file.Field, file.Value, notAbsolute)
	}
	hasPair := client.Cert.Value != "" && client.Key.Value != ""
	list.unless(!hasPair || client.CA.Value != "", client.CA.Field, client.Cert.Value, "is set, so caFile must be too.")

	usesTLS := client.CA.Value != "" || client.Cert.Value != "" || client.Key.Value != ""
	for _, endpoint := range c.External.Endpoints {
		const field = "etcd.external.endpoints"
		parsed, err := url.Parse(endpoint)
		isURL := err == nil && parsed.Scheme != ""
		list.unless(isURL, field, endpoint, "is not a URL. Start it with https:// or http://.")
		list.unless(!isURL || !usesTLS || parsed.Scheme == "https", field, endpoint, "must start with https://, because TLS files are set.")
	}
}

func isDNSName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func isSAN(name string) bool {
	return isDNSName(strings.TrimPrefix(name, "*.")) || netutils.ParseIPSloppy(name) != nil
}
