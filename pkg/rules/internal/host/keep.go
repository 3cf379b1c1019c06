package host

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// keepFlag says how a flag that was set by hand can outlast an upgrade.
func (s *Node) keepFlag(d drift) rule.Finding {
	finding, last := d.finding(), d.running[len(d.running)-1]
	refusedFrom, isRefused := s.firstToRefuse(d.component.Name, d.flag, d.running)
	if isRefused {
		finding.Problem += fmt.Sprintf(" From 1.%d %s exits on it.", refusedFrom, d.component.Name)
	}
	// kubeadm derives these flags from a field, where storing an argument would be only half of the change.
	field := map[string]string{"cluster-cidr": "networking.podSubnet", "service-cluster-ip-range": "networking.serviceSubnet", "data-dir": dataDirField}[d.flag]
	because := func(reason string, note remedy.Note) rule.Finding {
		finding.Problem, finding.Plans = finding.Problem+reason, remedy.FirstOf(note)
		return finding
	}
	switch {
	case isRefused && refusedFrom <= s.Config.Minor()+1:
		return because("", remedy.UpgradeDropsIt)
	case d.flag == "force-new-cluster":
		return because(" If it were stored, every member would start a cluster of its own.", remedy.UpgradeDropsIt)
	case slices.ContainsFunc(d.running, s.fitsOnlySelf):
		return because(" The value fits only this node.", remedy.Patches)
	case len(d.running) > 1 && !s.Config.HasV1beta4Form():
		return because(" Before v1beta4 kubeadm stores one value for each argument.", remedy.ByHand)
	case orderedFlags.Has(d.flag) && !slices.Equal(d.running, s.asWritten(d.running)):
		return because(" This kubeadm sorts the values of a repeated argument, and here their order matters.", remedy.Patches)
	case field != "":
		finding.Plans = remedy.FirstOf(remedy.SetField(s.Stored(), field, last), remedy.ByHand)
	default:
		finding.Plans = remedy.FirstOf(remedy.KeepArgument(s.Stored(), d.component.Name, d.flag, d.running...), remedy.ByHand)
	}
	return finding
}

const dataDirField = "etcd.local.dataDir"

func (s *Node) keepVolume(component string, mount kubeadmconfig.Mount) []remedy.Plan {
	switch {
	case mount.HostPath != "" && mount.Name == etcdData:
		return remedy.FirstOf(remedy.SetField(s.Stored(), dataDirField, mount.HostPath), remedy.ByHand)
	case mount.HostPath == "" || component == kubeadmconfig.Etcd:
		return remedy.FirstOf(remedy.Patches)
	}
	return remedy.FirstOf(remedy.AddVolume(s.Stored(), component, mount), remedy.ByHand)
}

// keepEtcdFlag covers the flags that tell the API server, or local etcd, where etcd and its files are.
func (s *Node) keepEtcdFlag(d drift) rule.Finding {
	finding := d.finding()
	finding.Plans = remedy.FirstOf(remedy.UpgradeMovesIt)
	pair := remedy.Pair{Cert: s.APIServer().Last("etcd-certfile"), Key: s.APIServer().Last("etcd-keyfile")}
	isPair := d.flag == "etcd-certfile" || d.flag == "etcd-keyfile"
	switch {
	case d.running == nil, isPair && (s.Config.External == nil || s.fitsOnlySelf(pair.Cert) || s.fitsOnlySelf(pair.Key)):
	case s.Config.External == nil:
		return s.keepFlag(d)
	case isPair:
		finding.Plans = remedy.FirstOf(remedy.UsePair(s.Stored(), kubeadmconfig.CertFileField, pair, remedy.Running, s.Facts), remedy.UpgradeMovesIt)
	default:
		field := map[string]string{"etcd-servers": "etcd.external.endpoints", "etcd-cafile": "etcd.external.caFile"}[d.flag]
		finding.Plans = remedy.FirstOf(remedy.SetField(s.Stored(), field, d.running[0]), remedy.UpgradeMovesIt)
	}
	return finding
}
