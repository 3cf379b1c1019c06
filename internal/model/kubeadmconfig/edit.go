package kubeadmconfig

import (
	"maps"
	"slices"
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

// WithArg returns a copy in which a component's extraArgs have one entry of this name for each value.
func (c *Config) WithArg(component Component, name string, values ...string) *Config {
	args := component.Args.Where(func(other string) bool { return other != name })
	for _, value := range values {
		args = append(args, Arg{join(component.Field+".extraArgs", name), name, value})
	}
	edited := *c
	switch component.Name {
	case APIServer:
		edited.APIServer = args
	case ControllerManager:
		edited.ControllerManager = args
	case Scheduler:
		edited.Scheduler = args
	case Etcd:
		edited.LocalEtcd = args
	}
	return &edited
}

// WithVolume returns a copy in which a component has one more entry in extraVolumes.
func (c *Config) WithVolume(component Component, mount Mount) *Config {
	edited := *c
	edited.ExtraVolumes = map[string][]Mount{}
	maps.Copy(edited.ExtraVolumes, c.ExtraVolumes)
	edited.ExtraVolumes[component.Field] = append(slices.Clone(c.ExtraVolumes[component.Field]), mount)
	return &edited
}
