package serving

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const defaultServiceCIDR = "10.43.0.0/16"

// needs maps each name that a server needs to the reason.
type needs map[string]string

func neededNames(env rule.Env) needs {
	n := needs{}
	add := func(reason string, names ...string) {
		for _, name := range names {
			n[hostname.Canonical(name)] = reason
		}
	}
	add("the policy requires it", env.Serving.RequiredNames...)
	for _, node := range env.Facts.Servers() {
		add("it is a --tls-san of "+node.Name, node.TLSSANs...)
		add("it is an address of the server "+node.Name, node.Addresses...)
		add("it is a server's name", node.Name)
		for cidr := range strings.SplitSeq(cmp.Or(node.ServiceCIDR, defaultServiceCIDR), ",") {
			if prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr)); err == nil {
				add("it is the address of the kubernetes Service", prefix.Masked().Addr().Next().String())
			}
		}
	}
	add(builtIn, "localhost", "127.0.0.1", "::1", "kubernetes", "kubernetes.default", "kubernetes.default.svc")
	return n
}

const builtIn = "every server needs it"

// reason says why a name is needed, or is empty.
func (n needs) reason(name string) string {
	name = hostname.Canonical(name)
	if strings.HasPrefix(name, "kubernetes.default.svc.") {
		return builtIn
	}
	return n[name]
}

// mixedVersions lists the servers by version, or is empty if all agree. Whole strings are compared,
// because +rke2r2 can bring another library than +rke2r1.
func mixedVersions(facts rule.Facts) string {
	byVersion := map[string][]string{}
	for _, node := range facts.Servers() {
		if node.Version != "" {
			byVersion[node.Version] = append(byVersion[node.Version], node.Name)
		}
	}
	if len(byVersion) < 2 {
		return ""
	}
	var groups []string
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		groups = append(groups, text.List(byVersion[version])+" on "+text.Show(version))
	}
	return text.Clip(strings.Join(groups, "; "), 400)
}

// writingServer returns the node in a field manager such as k3s-supervisor@node or deploy@node.
func writingServer(env rule.Env) (string, bool) {
	program, node, found := strings.Cut(env.Writer, "@")
	return node, found && (program == "deploy" || strings.HasSuffix(program, "-supervisor"))
}

// describeWriter opens a sentence about whoever makes this write.
func describeWriter(env rule.Env) string {
	name, isServer := writingServer(env)
	if !isServer {
		if env.Writer == "" {
			return "This write"
		}
		return "A write by " + text.Show(env.Writer)
	}
	for _, node := range env.Facts.Servers() {
		if node.Name == env.Facts.NodeAt(name) && node.Version != "" {
			return "Server " + text.Show(name) + " (" + text.Show(node.Version) + ")"
		}
	}
	return "Server " + text.Show(name)
}

// versionNote is a sentence, with a space in front, if the servers' versions differ.
func versionNote(facts rule.Facts) string {
	if mixed := mixedVersions(facts); mixed != "" {
		return " The servers' versions differ: " + mixed + "."
	}
	return ""
}
