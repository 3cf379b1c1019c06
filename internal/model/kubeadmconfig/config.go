// Package kubeadmconfig reads a ClusterConfiguration the way kubeadm reads it from the ConfigMap,
// which is laxer than the way it reads a --config file. kubeadm's own types are not importable.
package kubeadmconfig

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// Key is the ConfigMap key that holds the configuration.
const Key = "ClusterConfiguration"

// Config is the part of a ClusterConfiguration that certlatch uses, in one form for all API versions.
// Values are whole, but for one that certainly is a key.
type Config struct {
	// Decoded is false if no field could be read. Fatal or Unchecked then says why.
	Decoded bool

	KubernetesVersion    string
	ControlPlaneEndpoint string
	CertificatesDir      string
	CertSANs             []string

	// External is nil where etcd is local. Otherwise kubeadm ignores etcd.local, and LocalEtcd is empty.
	External         *ExternalEtcd
	LocalEtcdDataDir string

	LocalEtcd, APIServer, ControllerManager, Scheduler Args

	// Fatal is what stops kubeadm, Ignored what it passes over, Unchecked what this reader cannot vouch for.
	Fatal, Ignored, Unchecked []Problem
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
	// Detail says what is wrong and how to mend it.
	Detail string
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

// Read decodes the text of the ConfigMap's key. Faults are part of the result.
func Read(document string) *Config {
	config := &Config{}
	root := config.parse(document)
	if root == nil {
		return config
	}
	schema := config.chooseSchema(root)
	if schema == nil {
		return config
	}
	config.Decoded = true
	schema.check(config, "", root)
	config.extract(root)
	config.validate()

	// Maps are walked in random order.
	for _, problems := range [][]Problem{config.Fatal, config.Ignored} {
		slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Field, b.Field) })
	}
	return config
}

func (c *Config) extract(root mapping) {
	c.KubernetesVersion = root.str("kubernetesVersion")
	c.ControlPlaneEndpoint = root.str("controlPlaneEndpoint")
	c.CertificatesDir = cmp.Or(root.str("certificatesDir"), defaults["certificatesDir"])
	c.CertSANs = root.child("apiServer").strs("certSANs")
	c.APIServer = root.child("apiServer").args("apiServer")
	c.ControllerManager = root.child("controllerManager").args("controllerManager")
	c.Scheduler = root.child("scheduler").args("scheduler")

	local, external := root.child("etcd").child("local"), root.child("etcd").child("external")
	if external == nil {
		c.LocalEtcd = local.args("etcd.local")
		c.LocalEtcdDataDir = cmp.Or(local.str("dataDir"), defaults["etcd.local.dataDir"])
		return
	}
	c.External = &ExternalEtcd{
		Endpoints:     external.strs("endpoints"),
		HTTPEndpoints: external.strs("httpEndpoints"),
		CAFile:        external.str("caFile"),
		CertFile:      external.str("certFile"),
		KeyFile:       external.str("keyFile"),
	}
	if local != nil {
		c.ignore("etcd.local", "", "kubeadm ignores it while etcd.external is set. Remove one of the two.")
	}
}

func (c *Config) fail(field, value, detail string) {
	c.Fatal = append(c.Fatal, newProblem(field, value, detail))
}

func (c *Config) ignore(field, value, detail string) {
	c.Ignored = append(c.Ignored, newProblem(field, value, detail))
}

func (c *Config) leaveUnchecked(field, value, detail string) {
	c.Unchecked = append(c.Unchecked, newProblem(field, value, detail))
}

func newProblem(field, value, detail string) Problem {
	return Problem{Field: field, Value: text.WithoutKey(value), FormerValue: text.AsFormerlyRead(value), Detail: detail}
}

// mapping is a decoded YAML mapping. Its getters return zero for a missing or mistyped value.
type mapping map[any]any

func asMapping(value any) mapping {
	m, _ := value.(map[any]any)
	return m
}

func (m mapping) child(key string) mapping { return asMapping(m[key]) }

func (m mapping) str(key string) string {
	s, _ := m[key].(string)
	return text.WithoutKey(s)
}

func (m mapping) strs(key string) []string {
	items, _ := m[key].([]any)
	values := make([]string, 0, len(items))
	for _, item := range items {
		if s, ok := item.(string); ok {
			values = append(values, text.WithoutKey(s))
		}
	}
	return values
}

// args reads extraArgs in either form: a map up to v1beta3, a list since.
func (m mapping) args(component string) Args {
	var args Args
	add := func(name, value string) {
		name = strings.ReplaceAll(name, "_", "-")
		args = append(args, Arg{join(component+".extraArgs", name), name, value})
	}

	items, _ := m["extraArgs"].([]any)
	for _, item := range items {
		add(asMapping(item).str("name"), asMapping(item).str("value"))
	}
	byName := map[string]string{}
	for key, value := range m.child("extraArgs") {
		s, _ := value.(string)
		byName[text.WithoutKey(scalar(key))] = text.WithoutKey(s)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		add(name, byName[name])
	}
	return args
}

func join(parent, key string) string {
	if parent == "" {
		return text.Show(key)
	}
	return parent + "." + text.Show(key)
}
