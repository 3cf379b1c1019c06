package host

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// otherPKI stands in for every path that follows from certificatesDir.
func (s *Node) otherPKI() []rule.Finding {
	if s.StoredPKI == "" {
		return nil
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: "certificatesDir", Value: s.StoredPKI, Consequence: rule.LosesSetting,
		Problem: fmt.Sprintf("It is stored as %s, but this node's pods use %s.", text.Show(s.StoredPKI), text.Show(s.Config.CertificatesDir)),
	}
	if s.File(path.Join(s.StoredPKI, "ca.crt")).Absence != "" {
		finding.Level, finding.Consequence = rule.Deny, rule.StopsUpgrade
		finding.Problem += " The stored directory has no ca.crt, so kubeadm upgrade would fail here."
	}
	return []rule.Finding{finding}
}

// lostAddress needs a server to compare with, because a kubelet may rightly be on another network than its API server.
func (s *Node) lostAddress() []rule.Finding {
	advertisesItsOwn := func(server facts.Server) bool {
		return s.Facts.NodeAt(server.Pods[apiServer].Flags.Last("advertise-address")) == server.Name
	}
	server := s.Facts.Server(s.Name())
	_, isStored := s.Config.APIServer.Last("advertise-address")
	isInUse := server.Served() != nil || s.Facts.NodeAt(s.Address()) != ""
	if isStored || isInUse || s.Address() == "" || server.Addresses == nil || !slices.ContainsFunc(s.Facts.ControlPlane(), advertisesItsOwn) {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: fieldOf(apiServer, "advertise-address"), Value: s.Address(),
		Problem: fmt.Sprintf("It is %s, but the Node has %s. If the address has changed, nothing reaches this server.", s.Address(), text.List(server.Addresses)),
	}}
}

// serviceAddress is that of the Service kubernetes. Where that was not read, it follows from the API server's flag,
// unless the certificate was signed for the stored range and not for that one.
func (s *Node) serviceAddress() string {
	isSigned := func(address string) bool {
		return address != "" && len(s.Served()) > 0 && hostname.Covers(hostname.In(s.Served()[0]), address)
	}
	read, running := s.Facts.Running().ServiceAddress, facts.FirstServiceAddress(s.APIServer().Last(serviceRangeFlag))
	stored := facts.FirstServiceAddress(s.storedServiceRange().Value)
	switch {
	case isSigned(read):
		return read
	case s.Facts.ServiceAddress() == "" && isSigned(stored) && !isSigned(running):
		return stored
	}
	return cmp.Or(s.Facts.ServiceAddress(), running)
}

func (s *Node) storedServiceRange() kubeadmconfig.Arg {
	if arg, isGiven := s.Config.APIServer.Last(serviceRangeFlag); isGiven {
		return arg
	}
	return kubeadmconfig.Arg{Field: "networking.serviceSubnet", Value: s.Config.ServiceSubnet}
}

// otherServiceRange finds a stored range in which the cluster's Services are not.
func (s *Node) otherServiceRange() []rule.Finding {
	stored := s.storedServiceRange()
	inUse, next := s.serviceAddress(), facts.FirstServiceAddress(stored.Value)
	if s.IsDerived || inUse == "" || next == "" || inUse == next || s.Patches.Sets(apiServer, facts.FlagPart(serviceRangeFlag)) {
		return nil
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: stored.Field, Value: stored.Value, Consequence: rule.StopsUpgrade | rule.StopsJoin,
		Problem: fmt.Sprintf("kubeadm-config has %s, but the Service kubernetes is at %s. An upgrade or a join gives the API server the stored range, "+
			"which does not fit the cluster's Services.", text.Show(stored.Value), inUse),
	}
	// Without the Service, it may be this pod that has the wrong range.
	if s.Facts.CouldNotRead(facts.Service) && s.anotherServerRunsWith(next) {
		finding.Consequence = 0
	}
	return []rule.Finding{finding}
}

func (s *Node) anotherServerRunsWith(serviceAddress string) bool {
	return slices.ContainsFunc(s.Facts.ControlPlane(), func(server facts.Server) bool {
		return facts.FirstServiceAddress(server.Pods[apiServer].Flags.Last(serviceRangeFlag)) == serviceAddress
	})
}
