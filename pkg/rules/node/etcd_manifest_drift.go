package node

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdManifestDrift = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "etcd-manifest-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The static pods' etcd settings differ from what the next upgrade will write.",
		Doc: `An upgrade writes the manifests anew from the stored configuration, and drops what was edited by hand. The check
compares the API server's etcd servers and files and, for local etcd, its files, client authentication, data
directory and extraArgs. A flag without a value means true. This node's own pair is no drift. kubeadm patches are not read.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, component := range s.Config.Components() {
			switch component.Name {
			case kubeadmconfig.APIServer:
				findings = append(findings, s.drift(component, s.APIServer)...)
			case kubeadmconfig.Etcd:
				findings = append(findings, s.drift(component, s.Etcd)...)
			}
		}
		return findings
	},
}

// etcdFlags returns the flags of a component that this check covers, as the next upgrade will write them.
func (s *Snapshot) etcdFlags(component string) map[string]string {
	switch client := s.Config.APIServerClient(); component {
	case kubeadmconfig.APIServer:
		return map[string]string{
			"etcd-servers": s.EtcdServers().Value,
			"etcd-cafile":  client.CA.Value, "etcd-certfile": client.Cert.Value, "etcd-keyfile": client.Key.Value,
		}
	case kubeadmconfig.Etcd:
		return localEtcdFlags(s.Config)
	}
	return nil
}

func localEtcdFlags(config *kubeadmconfig.Config) map[string]string {
	flags := map[string]string{"data-dir": config.LocalEtcdDataDir}
	for prefix, identity := range map[string]kubeadmconfig.Identity{"": config.LocalServer(), "peer-": config.LocalPeer()} {
		flags[prefix+"client-cert-auth"] = "true"
		flags[prefix+"trusted-ca-file"] = identity.CA.Value
		flags[prefix+"cert-file"] = identity.Cert.Value
		flags[prefix+"key-file"] = identity.Key.Value
	}
	for _, arg := range config.LocalEtcd {
		flags[arg.Name] = arg.Value
	}
	return flags
}

func (s *Snapshot) drift(component kubeadmconfig.Component, running map[string]string) []rule.Finding {
	if running == nil {
		return nil
	}
	var findings []rule.Finding
	next := s.etcdFlags(component.Name)
	for _, flag := range slices.Sorted(maps.Keys(next)) {
		have, want := running[flag], next[flag]
		// What counts is where the data is on the node, and a restore may have mounted another directory there.
		if flag == "data-dir" && !sameFlagValue(have, want) {
			onHost, _ := kubeadmconfig.Component{Mounts: s.Pods[component.Name].Mounts}.OnHost(have)
			have = cmp.Or(onHost, have)
		}
		if !sameFlagValue(have, want) && !s.differsOnlyByNode(have, want) {
			findings = append(findings, s.adviseOnEtcdFlag(rule.Finding{
				Level: rule.Warn, Field: fieldOf(component.Name, text.Show(flag)), Value: have,
				Problem: fmt.Sprintf("It is %s now, but the next upgrade will make it %s.", showOrUnset(have), showOrUnset(want)),
			}, component, flag, have))
		}
	}
	pair := kubeadmconfig.Identity{Cert: Setting{Field: fieldOf(component.Name, "etcd-certfile")}, Key: Setting{Field: fieldOf(component.Name, "etcd-keyfile"), Value: running["etcd-keyfile"]}}
	rule.TiePair(findings, pair)
	return findings
}

func sameFlagValue(a, b string) bool {
	boolA, errA := strconv.ParseBool(a)
	boolB, errB := strconv.ParseBool(b)
	if errA == nil && errB == nil {
		return boolA == boolB
	}
	sorted := func(list string) []string { return slices.Sorted(strings.SplitSeq(path.Clean(list), ",")) }
	return slices.Equal(sorted(a), sorted(b))
}

func showOrUnset(value string) string {
	if value == "" {
		return "unset"
	}
	return text.Show(value)
}
