package serving

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
)

// nameSet compares addresses as addresses and host names without case.
type nameSet map[string]struct{}

func newNameSet(names []string) nameSet {
	set := make(nameSet, len(names))
	for _, name := range names {
		set.add(name)
	}
	return set
}

func (s nameSet) add(name string) { s[hostname.Canonical(name)] = struct{}{} }

// covers reports whether the set has the name, or a wildcard for its first label.
func (s nameSet) covers(name string) bool {
	name = hostname.Canonical(name)
	if _, found := s[name]; found {
		return true
	}
	_, parent, dotted := strings.Cut(name, ".")
	_, found := s["*."+parent]
	return found && dotted && hostname.Short(name) != name
}

func isWildcard(name string) bool { return strings.HasPrefix(name, "*.") }

// recordable reports whether the newest library accepts a name: letters, digits and "-_.:", with a
// letter, digit or colon at each end, and perhaps "*." in front.
func recordable(name string) bool {
	name = strings.TrimPrefix(name, "*.")
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == ':':
		case (c == '-' || c == '_' || c == '.') && i > 0 && i < len(name)-1:
		default:
			return false
		}
	}
	return name != ""
}

// invalid reports whether a listed name makes servers re-sign without end. A wildcard that the
// certificate holds came from a server that understands it.
func (s *Secret) invalid(name string) bool {
	return !recordable(name) || isWildcard(name) && s.certificate != nil && !s.certificate.names.covers(name)
}
