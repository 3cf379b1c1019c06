package kubeadm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/pkiname"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// owner is the host after which a file is named. The zero value means that the name is shared.
type owner struct {
	// name is the Node's name if there is such a Node, else the host as the path spells it.
	name   string
	isNode bool
	// prefix is set if the file follows kubespray's naming.
	prefix string
}

// Standard file names are made of these words. A Node named etcd does not own etcd.pem.
var genericWords = sets.New("etcd", "node", "master", "client", "server", "peer", "ca", "admin", "member",
	"apiserver", "kube", "kubernetes", "k8s", "healthcheck", "ssl", "pki", "tls", "cert", "certs", "key", "minikube")

// No file system holds a longer path, and the search below is quadratic in the worst case.
const maxPathBytes = 4096

// NodeNamedIn returns the Node after which a file is named, or "".
func NodeNamedIn(file string, known facts.Facts) string {
	if o := ownerOf(file, known); o.isNode {
		return o.name
	}
	return ""
}

func ownerOf(file string, known facts.Facts) owner {
	if file == "" || len(file) > maxPathBytes {
		return owner{}
	}
	name := pkiname.Parse(file)
	if name.Prefix != "" {
		if node := cmp.Or(known.NodeAt(name.Host), nodeWithShortNameOf(name.Host, known)); node != "" {
			return owner{node, true, name.Prefix}
		}
		// node-1.pem on a Node named node-1 is left to the search below.
		if !isGeneric(name.Host) && known.NodeAt(name.Stem) == "" {
			return owner{strings.ToLower(name.Host), false, name.Prefix}
		}
	}

	host := longestHostIn(name, known)
	node := known.NodeAt(host)
	return owner{name: cmp.Or(node, host), isNode: node != ""}
}

// longestHostIn returns the server's name or address that a path holds, or "". The longest wins, so that
// cp-a-2 is not taken for cp-a, and of two equally long the first in the alphabet.
func longestHostIn(name pkiname.Name, known facts.Facts) string {
	stem := strings.ToLower(name.Stem)
	directories := "/" + strings.ToLower(path.Clean(name.Dir)) + "/"

	var found []string
	for host := range known.Hosts() {
		inPath := containsBetween(stem, host, isSeparator) || containsBetween(directories, host, isSlash)
		if inPath && identifiesHost(host) {
			found = append(found, host)
		}
	}
	slices.Sort(found)

	var longest string
	for _, host := range found {
		if len(host) > len(longest) {
			longest = host
		}
	}
	return longest
}

// nodeWithShortNameOf finds Node master01 for the inventory name master01.example.com.
func nodeWithShortNameOf(host string, known facts.Facts) string {
	short := hostname.Short(host)
	if node := known.NodeAt(short); strings.EqualFold(node, short) {
		return node
	}
	return ""
}

func identifiesHost(host string) bool { return !isGeneric(host) && !hostname.IsLocal(host) }

func isGeneric(name string) bool {
	return genericWords.HasAll(strings.FieldsFunc(strings.ToLower(name), isSeparator)...)
}

func isSeparator(r rune) bool { return r == '-' || r == '_' || r == '.' }
func isSlash(r rune) bool     { return r == '/' }

// containsBetween reports whether word occurs in s with a boundary, or an end of s, on each side.
func containsBetween(s, word string, boundary func(rune) bool) bool {
	for from := 0; from < len(s); {
		i := strings.Index(s[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || boundary(rune(s[start-1]))) && (end == len(s) || boundary(rune(s[end]))) {
			return true
		}
		from = start + 1
	}
	return false
}
