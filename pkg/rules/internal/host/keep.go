package host

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	onlyAPatch    = "Only a kubeadm patch can keep it."
	unlessPatched = ", unless a kubeadm patch sets it."
)

// adviseOnFlag says how a flag that was set by hand can outlast an upgrade. Whatever would be stored goes to the gate.
func (s *Node) adviseOnFlag(finding rule.Finding, component kubeadmconfig.Component, flag string, values []string) rule.Finding {
	configured := s.Config.Minor()
	refusedFrom, isRefused := s.firstToRefuse(component.Name, flag, values)
	switch {
	case isRefused && refusedFrom <= configured+1:
		finding.Advice = fmt.Sprintf("Let it go, and take it out of any kubeadm patch: on 1.%d %s would exit on it.", refusedFrom, component.Name)
	case flag == "force-new-cluster":
		finding.Advice = "Do not store it: every member would start a cluster of its own. Remove it once the restore is done."
	case slices.ContainsFunc(values, s.fitsOnlySelf):
		finding.Advice = "The value fits only this node, so only a kubeadm patch on this node can keep it."
	case len(values) > 1 && !s.takesRepeatedArguments():
		finding.Advice = "Before 1.31 kubeadm stores one value for each argument. " + onlyAPatch
	case orderedFlags.Has(flag) && !slices.Equal(values, s.asWritten(values)):
		finding.Advice = "This kubeadm sorts the values of a repeated argument, and here their order matters. " + onlyAPatch
	default:
		candidate := s.storeFlag(component, flag, values)
		if isRefused {
			candidate.Advice += fmt.Sprintf(" Remove it again before 1.%d, which refuses it.", refusedFrom)
		}
		finding.Proposal = rule.Propose(candidate)
	}
	return finding
}

func (s *Node) storeFlag(component kubeadmconfig.Component, flag string, values []string) rule.Candidate {
	// kubeadm derives these flags from a field, where storing an argument would be only half of the change.
	edited, field, last := *s.Config, "", values[len(values)-1]
	switch flag {
	case "cluster-cidr":
		edited.PodSubnet, field = last, "networking.podSubnet"
	case "service-cluster-ip-range":
		edited.ServiceSubnet, field = last, "networking.serviceSubnet"
	case "data-dir":
		return s.storeDataDir(last)
	}
	if field != "" {
		return rule.Candidate{Config: &edited, Action: "store it", Advice: "To keep it, store that value as " + field + unlessPatched}
	}

	advice := "To keep it, store " + text.Show(flag) + " with that value in " + component.Field + ".extraArgs" + unlessPatched
	if len(values) > 1 {
		advice = "To keep it, store one " + text.Show(flag) + " entry for each value in " + component.Field + ".extraArgs" + unlessPatched + " Do not join them with a comma."
		if !s.Config.HasV1beta4Form() {
			advice = "Only v1beta4 can repeat an argument, so first convert the stored text with kubeadm config migrate. " + advice
		}
	}
	if slices.ContainsFunc(values, path.IsAbs) {
		advice = "First make sure that every control-plane node has what it names, because all of them would get it. " + advice
	}
	return rule.Candidate{Config: s.Config.WithArg(component, flag, values...), Action: "store it", Advice: advice}
}

func (s *Node) storeDataDir(dir string) rule.Candidate {
	edited := *s.Config
	edited.LocalEtcdDataDir = dir
	return rule.Candidate{
		Config: &edited, Action: "store it",
		Advice: "If every control-plane node has its data there, store " + text.Show(dir) + " as etcd.local.dataDir. Otherwise only a kubeadm patch on this node can keep it.",
	}
}

func (s *Node) adviseOnVolume(finding rule.Finding, component kubeadmconfig.Component, mount kubeadmconfig.Mount) rule.Finding {
	switch {
	case mount.HostPath != "" && mount.Name == "etcd-data":
		finding.Proposal = rule.Propose(s.storeDataDir(mount.HostPath))
	case mount.HostPath == "" || component.Name == kubeadmconfig.Etcd:
		finding.Advice = onlyAPatch
	default:
		finding.Proposal = rule.Propose(rule.Candidate{
			Config: s.Config.WithVolume(component, mount), Action: "store it",
			Advice: "To keep it, store it in " + component.Field + ".extraVolumes" + unlessPatched,
		})
	}
	return finding
}

// adviseOnEtcdFlag covers the flags that tell the API server, or local etcd, where etcd and its files are.
func (s *Node) adviseOnEtcdFlag(finding rule.Finding, component kubeadmconfig.Component, flag, value string) rule.Finding {
	const nothingToDo = "If the stored value works on this node, nothing needs doing: the next upgrade moves this node to it."
	pair := []string{s.APIServer().Last("etcd-certfile"), s.APIServer().Last("etcd-keyfile")}
	isPair := flag == "etcd-certfile" || flag == "etcd-keyfile"
	switch {
	case value == "", isPair && slices.ContainsFunc(pair, s.fitsOnlySelf):
		finding.Advice = nothingToDo
		return finding
	case s.Config.External == nil && isPair:
		finding.Advice = nothingToDo + " Otherwise store etcd-certfile and etcd-keyfile together, once every control-plane node has both files."
		return finding
	case s.Config.External == nil:
		return s.adviseOnFlag(finding, component, flag, []string{value})
	}

	what := "the pair that runs here"
	edited := s.Config.WithExternalEtcd(func(etcd *kubeadmconfig.ExternalEtcd) {
		switch flag {
		case "etcd-servers":
			etcd.Endpoints, what = strings.Split(value, ","), "these endpoints"
		case "etcd-cafile":
			etcd.CAFile, what = value, "this CA file"
		default:
			etcd.CertFile, etcd.KeyFile = pair[0], pair[1]
		}
	})
	finding.Advice = nothingToDo
	finding.Proposal = rule.Propose(rule.Candidate{
		Config: edited, Action: "store " + what,
		Advice: nothingToDo + " Otherwise store " + what + " in etcd.external, once you know that it works on every control-plane node.",
	})
	return finding
}
