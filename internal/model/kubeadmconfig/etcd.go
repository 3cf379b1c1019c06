package kubeadmconfig

import (
	"path"
	"slices"
	"strings"
)

// The fields of the key pair with which kubeadm talks to external etcd.
const (
	CertFileField = "etcd.external.certFile"
	KeyFileField  = "etcd.external.keyFile"
)

// Setting is a value in effect and the field that sets it.
type Setting struct {
	Field, Value string
	Source       Source
}

// Source is where a value comes from.
type Source int

// A value is in a field of its own, in extraArgs, or supplied by kubeadm.
const (
	Field Source = iota
	Argument
	Default
)

// Identity is a certificate, its key, and the CA file that goes with them.
type Identity struct {
	CA, Cert, Key Setting
	// IsClient is true if etcd checks this certificate as a client's.
	IsClient bool
}

// Files returns the three settings. A value is empty where there is no such file.
func (i Identity) Files() []Setting { return []Setting{i.CA, i.Cert, i.Key} }

// KubeadmClient returns the files with which kubeadm itself talks to etcd.
func (c *Config) KubeadmClient() Identity {
	if e := c.External; e != nil {
		return Identity{
			CA:       Setting{Field: "etcd.external.caFile", Value: e.CAFile},
			Cert:     Setting{Field: CertFileField, Value: e.CertFile},
			Key:      Setting{Field: KeyFileField, Value: e.KeyFile},
			IsClient: true,
		}
	}
	return c.generated("etcd/healthcheck-client")
}

// APIServerClient returns the files with which the API server talks to etcd.
func (c *Config) APIServerClient() Identity {
	base := c.KubeadmClient()
	if c.External == nil {
		base = c.generated("apiserver-etcd-client")
	}
	return c.APIServer.override(base, "etcd-cafile", "etcd-certfile", "etcd-keyfile")
}

// LocalServer returns the files with which a local etcd serves clients.
func (c *Config) LocalServer() Identity {
	return c.LocalEtcd.override(c.generated("etcd/server"), "trusted-ca-file", "cert-file", "key-file")
}

// LocalPeer returns the files with which local etcd members talk to each other.
func (c *Config) LocalPeer() Identity {
	return c.LocalEtcd.override(c.generated("etcd/peer"), "peer-trusted-ca-file", "peer-cert-file", "peer-key-file")
}

// Identities returns every certificate and key pair in effect. The same pair may come twice.
func (c *Config) Identities() []Identity {
	if c.External != nil {
		return []Identity{c.KubeadmClient(), c.APIServerClient()}
	}
	outgoing := func(base Identity, prefix string) Identity {
		return c.LocalEtcd.override(base, prefix+"trusted-ca-file", prefix+"client-cert-file", prefix+"client-key-file")
	}
	return []Identity{
		c.KubeadmClient(), c.APIServerClient(), c.LocalServer(), c.LocalPeer(),
		outgoing(c.LocalServer(), ""), outgoing(c.LocalPeer(), "peer-"),
	}
}

// Files returns each file of those identities once.
func (c *Config) Files() []Setting {
	var files []Setting
	for _, identity := range c.Identities() {
		for _, file := range identity.Files() {
			if file.Value != "" && !slices.ContainsFunc(files, func(seen Setting) bool { return seen.Value == file.Value }) {
				files = append(files, file)
			}
		}
	}
	return files
}

// FileArgs returns every argument that names an etcd CA, certificate or key. Repeated ones all count,
// because kubeadm versions differ in the order in which they write them.
func (c *Config) FileArgs() Args {
	return slices.Concat(
		c.APIServer.Where(func(name string) bool {
			return strings.HasPrefix(name, "etcd-") && strings.HasSuffix(name, "file")
		}),
		c.LocalEtcd.Where(func(name string) bool {
			isPair := strings.HasSuffix(name, "cert-file") || strings.HasSuffix(name, "key-file")
			return isPair || strings.HasSuffix(name, "ca-file")
		}))
}

// HostPathOf returns where the node has a file. An argument names it as its pod sees it, and a volume may
// show the pod a directory under another name.
func (c *Config) HostPathOf(file Setting) string {
	if file.Source != Argument {
		return file.Value
	}
	for _, component := range c.Components() {
		onHost, mounted := component.Mounts().OnHost(file.Value)
		if mounted && strings.HasPrefix(file.Field, component.Field+".") {
			return onHost
		}
	}
	return file.Value
}

// EtcdServers returns the URLs that kubeadm gives the API server, separated by commas.
func (c *Config) EtcdServers() Setting {
	base := c.LocalEtcd.setting("advertise-client-urls", Setting{"etcd.local", "https://127.0.0.1:2379", Default})
	if c.External != nil {
		base = Setting{Field: "etcd.external.endpoints", Value: strings.Join(c.External.Endpoints, ",")}
	}
	return c.APIServer.setting("etcd-servers", base)
}

// Setting returns the argument's value and field.
func (a Arg) Setting() Setting { return Setting{a.Field, a.Value, Argument} }

// Where returns the arguments whose name matches.
func (args Args) Where(matches func(name string) bool) Args {
	var kept Args
	for _, arg := range args {
		if matches(arg.Name) {
			kept = append(kept, arg)
		}
	}
	return kept
}

func (c *Config) generated(stem string) Identity {
	file := func(name string) Setting { return Setting{"etcd.local", path.Join(c.CertificatesDir, name), Default} }
	return Identity{file("etcd/ca.crt"), file(stem + ".crt"), file(stem + ".key"), strings.HasSuffix(stem, "-client")}
}

func (args Args) override(base Identity, ca, cert, key string) Identity {
	result := Identity{args.setting(ca, base.CA), args.setting(cert, base.Cert), args.setting(key, base.Key), base.IsClient}
	// Arguments that only repeat the base change nothing.
	if result.CA.Value == base.CA.Value {
		result.CA = base.CA
	}
	if result.Cert.Value == base.Cert.Value && result.Key.Value == base.Key.Value {
		result.Cert, result.Key = base.Cert, base.Key
	}
	return result
}

func (args Args) setting(name string, base Setting) Setting {
	if arg, ok := args.Last(name); ok {
		return arg.Setting()
	}
	return base
}

// HTTPEndpointsField is a list that only kubeadm init connects to, so that a stale entry does no harm.
const HTTPEndpointsField = "etcd.external.httpEndpoints"
