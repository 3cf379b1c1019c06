// Package kubeadmconfig reads a ClusterConfiguration the way kubeadm reads it from the ConfigMap,
// which is laxer than the way it reads a --config file. kubeadm's own types are not importable.
package kubeadmconfig

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/text"
)

// Key is the ConfigMap key that holds the configuration.
const Key = "ClusterConfiguration"

// Config is the part of a ClusterConfiguration that certlatch uses, in one form for all API versions.
// Values are kept as written, except that key material is replaced.
type Config struct {
	// Decoded is false if no field could be read. Fatal or Unchecked then says why.
	Decoded bool
	// TextSum is the hash of the text without the line breaks at its end.
	TextSum [sha256.Size]byte

	// APIVersion has no group, as in v1beta4.
	APIVersion                       string
	KubernetesVersion                string
	ControlPlaneEndpoint             string
	CertificatesDir                  string
	CertSANs                         []string
	ClusterName, EncryptionAlgorithm string
	// CertificateValidity is zero where the text does not set it.
	CertificateValidity time.Duration
	// ServiceSubnet and DNSDomain have kubeadm's defaults, like CertificatesDir, ClusterName and LocalEtcdDataDir.
	ServiceSubnet, PodSubnet, DNSDomain string
	// FeatureGates are the names in featureGates, sorted.
	FeatureGates      []string
	ImageRepositories []Setting

	// External is nil where etcd is local. Otherwise kubeadm ignores etcd.local, and LocalEtcd is empty.
	External          *ExternalEtcd
	LocalEtcdDataDir  string
	LocalEtcdImageTag string
	LocalEtcdSANs     []Setting

	LocalEtcd, APIServer, ControllerManager, Scheduler Args

	// Fatal is what stops kubeadm, Ignored what it passes over, Unchecked what certlatch could not check.
	Fatal, Ignored, Unchecked []Problem

	// extraVolumes are by section, such as apiServer.
	extraVolumes map[string][]Volume
	// envNames are the names in extraEnvs, by section.
	envNames map[string][]string
	// upgradedFrom is set in the result of UpgradedTo.
	upgradedFrom *Config
}

// ExternalEtcd is the etcd.external section.
type ExternalEtcd struct {
	Endpoints, HTTPEndpoints  []string
	CAFile, CertFile, KeyFile string
}

// Problem is one fault in the text.
type Problem struct {
	Field string
	// Value tells this fault from another at the same field. Override tokens hash it, so it holds no line
	// number and no wording. FormerValue is what release 0.1.0 hashed.
	Value, FormerValue string
	// Detail says what is wrong, and Advice how to correct it, both in whole sentences.
	Detail, Advice string
	// Line is where the text does not parse, or zero.
	Line int
}

// Arg is one extraArgs entry. Name is spelt with dashes, as flag parsers treat it.
type Arg struct {
	Field, Name, Value string
}

// Args are a component's extraArgs. From v1beta4 a name may repeat.
type Args []Arg

// Last returns the entry of that name that comes last.
func (args Args) Last(name string) (Arg, bool) {
	for _, arg := range slices.Backward(args) {
		if arg.Name == name {
			return arg, true
		}
	}
	return Arg{}, false
}

// Values returns the value of each entry of that name, in order.
func (args Args) Values(name string) []string {
	var values []string
	for _, arg := range args {
		if arg.Name == name {
			values = append(values, arg.Value)
		}
	}
	return values
}

// DefaultIssuer returns the issuer of ServiceAccount tokens where no argument names one.
func (c *Config) DefaultIssuer() string { return "https://kubernetes.default.svc." + c.DNSDomain }

// Read decodes the text of the ConfigMap's key. Faults are part of the result.
func Read(document string) *Config {
	config := &Config{TextSum: sha256.Sum256([]byte(strings.TrimRight(document, "\n")))}
	root := config.parse(document)
	if root == nil {
		return config
	}
	schema := config.chooseSchema(root)
	if schema == nil {
		return config
	}
	config.Decoded = true
	config.KubernetesVersion = root.str("kubernetesVersion")
	schema.check(config, "", root)
	config.extract(root)
	config.validate()

	// Maps are walked in random order.
	for _, problems := range [][]Problem{config.Fatal, config.Ignored} {
		slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Field, b.Field) })
	}
	return config
}

func (c *Config) fail(field, value, detail, advice string) {
	c.Fatal = append(c.Fatal, newProblem(field, value, detail, advice))
}

func (c *Config) ignore(field, value, detail, advice string) {
	c.Ignored = append(c.Ignored, newProblem(field, value, detail, advice))
}

func (c *Config) leaveUnchecked(field, value, detail, advice string) {
	c.Unchecked = append(c.Unchecked, newProblem(field, value, detail, advice))
}

func newProblem(field, value, detail, advice string) Problem {
	return Problem{
		Field: field, Value: text.WithoutKey(value), FormerValue: text.AsFormerlyRead(value), Detail: detail, Advice: advice,
	}
}
