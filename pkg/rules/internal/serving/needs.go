package serving

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// need is why a name must not be dropped.
type need struct {
	reason string
	// mustBeSigned is true if a certificate without the name is faulty. Servers add other names once a client asks.
	mustBeSigned bool
	consequence  rule.Consequence
}

// needs holds the names that servers need, in their canonical spelling.
type needs map[string]need

// RequiredByPolicy is the need of a name that only serving.requiredNames calls for.
const RequiredByPolicy = "the policy requires it"

const (
	builtIn       = "every server needs it"
	serviceName   = "kubernetes.default.svc"
	defaultDomain = "cluster.local"
)

func neededNames(env rule.Env) needs {
	n := needs{}
	for _, name := range env.Serving.RequiredNames {
		n.add(name, RequiredByPolicy, true)
	}
	for _, server := range env.Facts.Servers() {
		n.addServer(server)
	}
	// After all addresses, so that this stronger reason is the one that is given.
	for _, server := range env.Facts.Servers() {
		if joins := server.Args.Last("server"); joins != "" {
			n[hostname.Canonical(hostname.Of(joins))] = need{"it is the --server of " + server.Name, true, rule.StopsJoin}
		}
	}
	for _, name := range []string{"localhost", "127.0.0.1", "::1", "kubernetes", "kubernetes.default", serviceName} {
		n.add(name, builtIn, true)
	}
	return n
}

func (n needs) add(name, reason string, mustBeSigned bool) {
	name = hostname.Canonical(name)
	n[name] = need{reason: reason, mustBeSigned: mustBeSigned || n[name].mustBeSigned}
}

func (n needs) addServer(server facts.Server) {
	for _, name := range server.TLSSANs {
		n.add(name, "it is a --tls-san of "+server.Name, !isWildcard(name))
	}
	for _, address := range server.Addresses {
		n.add(address, "it is an address of the server "+server.Name, false)
	}
	n.add(server.Name, "it is a server's name", false)

	// Without its arguments, the defaults are only the best guess.
	n.add(serviceName+"."+cmp.Or(server.ClusterDomain, defaultDomain), builtIn, server.HasArgs)
	_, services := server.DefaultRanges()
	for i, cidr := range strings.Split(cmp.Or(server.ServiceCIDR, services), ",") {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr)); err == nil {
			n.add(prefix.Masked().Addr().Next().String(), "it is the address of the kubernetes Service", server.HasArgs && i == 0)
		}
	}
}

// reasonFor says why a name is needed, or is empty.
func (n needs) reasonFor(name string, known facts.Facts) string {
	name = hostname.Canonical(name)
	if n[name].reason == "" && strings.HasPrefix(name, serviceName+".") && !knowsEveryDomain(known) {
		return "a server's --cluster-domain may call for it"
	}
	return n[name].reason
}

func knowsEveryDomain(known facts.Facts) bool {
	for _, server := range known.Servers() {
		if !server.HasArgs {
			return false
		}
	}
	return len(known.Servers()) > 0
}
