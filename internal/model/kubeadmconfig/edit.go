package kubeadmconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// WithExternalEtcd returns a copy with another etcd.external. Like the other edits, it leaves TextSum as it was.
func (c *Config) WithExternalEtcd(edit func(*ExternalEtcd)) *Config {
	edited, external := *c, *c.External
	edit(&external)
	edited.External = &external
	return &edited
}

// WithEtcdPair returns a copy with another client certificate and key in etcd.external.
func (c *Config) WithEtcdPair(cert, key string) *Config {
	return c.WithExternalEtcd(func(etcd *ExternalEtcd) { etcd.CertFile, etcd.KeyFile = cert, key })
}

// Sections has each component's part of the configuration.
var Sections = map[string]string{
	APIServer: "apiServer", ControllerManager: "controllerManager", Scheduler: "scheduler", Etcd: "etcd.local",
}

// ArgsOf returns a component's extraArgs.
func (c *Config) ArgsOf(component string) *Args {
	switch component {
	case APIServer:
		return &c.APIServer
	case ControllerManager:
		return &c.ControllerManager
	case Scheduler:
		return &c.Scheduler
	case Etcd:
		return &c.LocalEtcd
	}
	return nil
}

// WithArg returns a copy in which a component's extraArgs have one entry of this name for each value.
func (c *Config) WithArg(component, name string, values ...string) *Config {
	edited := *c
	args := edited.ArgsOf(component)
	*args = args.Where(func(other string) bool { return other != name })
	for _, value := range values {
		*args = append(*args, Arg{Sections[component] + ".extraArgs." + text.Show(name), name, value})
	}
	return &edited
}

// WithField returns a copy with another value in one of the fields that advice may name.
func (c *Config) WithField(field, value string) *Config {
	edited := *c
	switch field {
	case "etcd.external.endpoints":
		return c.WithExternalEtcd(func(etcd *ExternalEtcd) { etcd.Endpoints = strings.Split(value, ",") })
	case "etcd.external.caFile":
		return c.WithExternalEtcd(func(etcd *ExternalEtcd) { etcd.CAFile = value })
	}
	fields := map[string]*string{
		"networking.podSubnet":     &edited.PodSubnet,
		"networking.serviceSubnet": &edited.ServiceSubnet,
		"etcd.local.dataDir":       &edited.LocalEtcdDataDir,
		"certificatesDir":          &edited.CertificatesDir,
		"kubernetesVersion":        &edited.KubernetesVersion,
	}
	*fields[field] = value
	return &edited
}

// WithVolume returns a copy in which a component has one more entry in extraVolumes.
func (c *Config) WithVolume(component string, mount Mount) *Config {
	edited := *c
	section := Sections[component]
	edited.extraVolumes = map[string][]Volume{}
	maps.Copy(edited.extraVolumes, c.extraVolumes)
	edited.extraVolumes[section] = append(slices.Clone(c.extraVolumes[section]), Volume{Mount: mount, Field: section + ".extraVolumes"})
	return &edited
}
