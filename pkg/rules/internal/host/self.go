package host

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/pkiname"
)

// differsOnlyByNode reports whether a value on this node differs from the stored one only in being this node's:
// its own file or address where the stored configuration has another node's.
func (s *Node) differsOnlyByNode(local, stored string) bool {
	if local == "" || stored == "" {
		return false
	}
	if !strings.HasPrefix(local, "/") {
		return s.differsOnlyByAddress(local, stored)
	}
	ours, theirs := pkiname.Parse(local), pkiname.Parse(stored)
	if ours.Dir != theirs.Dir || ours.Suffix != theirs.Suffix || ours.Prefix != theirs.Prefix {
		return false
	}
	// An inventory's name for a host need not be its Node's, so having the file counts too.
	return ours.Prefix != "" && (s.IsObserved || s.Has(local)) || s.isSelf(ours.Host) || s.isSelf(ours.Stem)
}

func (s *Node) differsOnlyByAddress(local, stored string) bool {
	ours, theirs := hostname.Of(local), hostname.Of(stored)
	return s.isSelf(ours) && !hostname.IsLocal(theirs) && strings.Replace(local, ours, theirs, 1) == stored
}

// differsOnlyInSelf reports whether a list of names has this node where the stored one has another.
func (s *Node) differsOnlyInSelf(local, stored string) bool {
	ours, theirs := itemsOf(local).Difference(itemsOf(stored)), itemsOf(stored).Difference(itemsOf(local))
	return ours.Len() > 0 && ours.Len() == theirs.Len() && strings.Contains(local, ",") &&
		!slices.ContainsFunc(ours.UnsortedList(), func(name string) bool { return !s.isSelf(name) })
}

// fitsOnlySelf reports whether a value is this node's file, or names this node and no other host.
func (s *Node) fitsOnlySelf(value string) bool {
	if strings.HasPrefix(value, "/") {
		name := pkiname.Parse(value)
		return s.isSelf(name.Host) || s.isSelf(name.Stem)
	}
	namesSelf := false
	for item := range itemsOf(value) {
		switch host := hostname.Of(item); {
		case hostname.IsLocal(host):
		case s.isSelf(host):
			namesSelf = true
		default:
			return false
		}
	}
	return namesSelf
}

// itemsOf also takes apart the list in an argument's value.
func itemsOf(values ...string) sets.Set[string] {
	return sets.New(strings.Split(strings.Join(values, ","), ",")...).Delete("")
}

func (s *Node) isSelf(host string) bool {
	return host != "" && slices.ContainsFunc(s.Self, func(own string) bool {
		return hostname.Canonical(own) == hostname.Canonical(host) || strings.EqualFold(hostname.Short(own), host)
	})
}
