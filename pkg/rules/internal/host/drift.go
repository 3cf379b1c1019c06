package host

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// drift is a flag that a static pod has otherwise than the next upgrade will write it. Either list may be nil.
type drift struct {
	component     kubeadmconfig.Component
	flag          string
	running, next []string
	// isEtcds is true for the flags that tell where etcd and its files are.
	isEtcds bool
}

func (s *Node) findingOn(d drift) rule.Finding {
	now, fate := cmp.Or(text.At(d.flag, d.running...), "unset"), "will drop it"
	if d.next != nil {
		fate = "will make it " + text.At(d.flag, d.next...)
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: fieldOf(d.component.Name, text.Show(d.flag)), Value: strings.Join(d.running, ","),
		Problem: "It is " + now + " now, but the next upgrade " + fate + s.unlessPatched() + ".", Consequence: rule.LosesSetting,
	}
	switch {
	case d.flag == encryptionFlag && d.next == nil:
		finding.Consequence, finding.Plans = s.lossOfData(), remedy.FirstOf(remedy.KeepEncryptionOn)
		finding.Problem += " What is stored encrypted could then not be read."
	case d.flag == "data-dir" && d.running != nil:
		finding.Consequence = s.lossOfData()
		finding.Problem += " etcd would then start without its data."
	case d.flag == "force-new-cluster":
		finding.Problem += " If it were stored, every member would start a cluster of its own."
	case orderedFlags.Has(d.flag) && !slices.Equal(d.running, s.asWritten(d.running)):
		finding.Problem += " This kubeadm sorts the values of a repeated argument, and here their order matters."
	case slices.ContainsFunc(d.running, s.fitsOnlySelf):
		finding.Plans = remedy.FirstOf(remedy.NoOneNodesValue)
	}
	return finding
}

// drifts is the one comparison of the pods' flags with the stored configuration.
func (s *Node) drifts() (all []drift) {
	for _, component := range s.Config.Components() {
		if pod := s.Pods[component.Name]; !s.IsDerived && pod.Exists() && !pod.IsWrapped {
			all = append(all, s.driftsOf(component)...)
		}
	}
	return all
}

func (s *Node) driftsOf(component kubeadmconfig.Component) (all []drift) {
	pod, kubeadms, etcds := s.Pods[component.Name], kubeadmsFlags(component.Name, s.Config), s.etcdFlags(component.Name)
	names := sets.KeySet(pod.Flags).Union(sets.KeySet(etcds))
	for _, arg := range component.Args {
		names.Insert(arg.Name)
	}
	for _, flag := range sets.List(names.Delete("")) {
		d := drift{component: component, flag: flag, running: pod.Flags[flag], next: s.asWritten(component.Args.Values(flag))}
		usual, isKubeadms := kubeadms[flag]
		stays := func(value string) bool { return s.sameFlag(flag, d.running, []string{value}) }
		next, isEtcds := etcds[flag]
		switch {
		case s.Patches.Sets(component.Name, facts.FlagPart(flag)):
			continue
		case flag == "data-dir" && s.Patches.Sets(component.Name, facts.VolumePart(etcdData)):
			continue
		case isEtcds:
			now := pod.Flags.Last(flag)
			// What counts is where the data is on the node, and a restore may have mounted another directory there.
			if flag == "data-dir" && !sameFlagValue(now, next) {
				now = pod.OnHost(now)
			}
			d.isEtcds, d.running, d.next = true, ifSet(now), ifSet(next)
		case d.next != nil:
		case isKubeadms && usual == nil, slices.ContainsFunc(usual, stays):
			continue
		case isKubeadms:
			d.next = usual[:1]
		}
		if (d.running == nil) != (d.next == nil) || !s.sameFlag(flag, d.running, d.next) {
			all = append(all, d)
		}
	}
	return all
}

func ifSet(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

// etcdFlags returns the flags of a component that this check covers, as the next upgrade will write them.
func (s *Node) etcdFlags(component string) map[string]string {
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

func sameFlagValue(a, b string) bool {
	boolA, errA := strconv.ParseBool(a)
	boolB, errB := strconv.ParseBool(b)
	if errA == nil && errB == nil {
		return boolA == boolB
	}
	sorted := func(list string) []string { return slices.Sorted(strings.SplitSeq(path.Clean(list), ",")) }
	return slices.Equal(sorted(a), sorted(b))
}

// The first of these flags' values has a meaning of its own, or they are tried in order.
var orderedFlags = sets.New("authorization-mode", "kubelet-preferred-address-types", "service-account-issuer", "api-audiences",
	"service-cluster-ip-range", "cluster-cidr", "requestheader-username-headers", "requestheader-uid-headers")

// These take one value for each time that they are given, and a comma is part of that value.
var repeatedFlags = sets.New("service-account-key-file", "service-account-issuer", "tls-sni-cert-key")

func (s *Node) sameFlag(flag string, running, next []string) bool {
	a, b := strings.Join(running, ","), strings.Join(next, ",")
	switch {
	case repeatedFlags.Has(flag) && len(running) != len(next):
		return false
	case orderedFlags.Has(flag):
		return a == b
	}
	return sameFlagValue(a, b) || s.differsOnlyByNode(a, b)
}

// asWritten puts the values of a repeated argument in the order in which kubeadm writes them.
func (s *Node) asWritten(values []string) []string {
	if minor := s.Config.Minor(); releases.SortsArguments(minor) {
		return slices.Sorted(slices.Values(values))
	}
	return values
}
