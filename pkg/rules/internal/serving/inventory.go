package serving

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Name is one name on the Secret.
type Name struct {
	Name string
	// Need says why it must stay, and is empty if nothing known needs it.
	Need          string
	InCertificate bool
}

// Names lists the Secret's names. whyNotPrune is empty if those without a Need can be removed now.
func (s *Secret) Names(env rule.Env) (names []Name, whyNotPrune string) {
	needed := neededNames(env)
	for _, name := range s.names {
		need := needed.reasonFor(name, env.Facts)
		if need == "" && isWildcard(name) {
			need = s.coveredBy(name, needed)
		}
		names = append(names, Name{name, need, s.certificate != nil && s.certificate.names.covers(name)})
	}

	switch {
	case s.static:
		whyNotPrune = "the certificate is static, so removing a name would not change it"
	case len(env.Facts.Servers()) == 0:
		whyNotPrune = "no server is known, so nothing shows that a name is unused"
	case mixedVersions(env.Facts) != "":
		whyNotPrune = "the servers' versions differ, and one may put a name back"
	}
	return names, whyNotPrune
}

// coveredBy gives the need of a wildcard that stands in for a needed name.
func (s *Secret) coveredBy(wildcard string, needed needs) string {
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if !s.Lists(name) && newNameSet([]string{wildcard}).covers(name) {
			return "it covers " + name
		}
	}
	return ""
}
