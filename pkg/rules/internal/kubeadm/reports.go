package kubeadm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// reported is what the control-plane nodes say of one file, as their names.
type reported struct {
	present, missing, expired, unknown []string
	// since is the time of the oldest report against the file.
	since time.Time
	// doubted is true if something speaks against the file on one of the unknown nodes.
	doubted bool
}

func reportsOn(file string, env rule.Env) reported {
	r := reported{unknown: make([]string, 0, len(env.Facts.ControlPlane()))}
	for _, node := range env.Facts.ControlPlane() {
		_, presence := node.Report.Lookup(file, env.Now)
		switch presence {
		case facts.Present:
			r.present = append(r.present, node.Name)
			continue
		case facts.Unknown:
			r.unknown = append(r.unknown, node.Name)
			r.doubted = r.doubted || node.Report.Doubt(file, env.Now) != ""
			continue
		case facts.Missing:
			r.missing = append(r.missing, node.Name)
		case facts.Expired:
			r.expired = append(r.expired, node.Name)
		}
		if r.since.IsZero() || node.Report.Time.Before(r.since) {
			r.since = node.Report.Time
		}
	}
	return r
}

func (r reported) lacking() []string { return slices.Concat(r.missing, r.expired) }

// onEveryNode reports whether all nodes have the file. The node after which it is named need not have reported.
func (r reported) onEveryNode(o owner) bool {
	onlyOwnerIsSilent := o.isNode && slices.Equal(r.unknown, []string{o.name}) && !r.doubted
	return len(r.present) > 0 && len(r.lacking()) == 0 && (len(r.unknown) == 0 || onlyOwnerIsSilent)
}

func (r reported) sameLack(other reported) bool {
	return slices.Equal(r.missing, other.missing) && slices.Equal(r.expired, other.expired)
}

// describeLack says on which nodes the file is missing or expired, as in "is missing on a and b (reported ...)".
func (r reported) describeLack() string {
	var faults []string
	if len(r.missing) > 0 {
		faults = append(faults, "is missing on "+text.List(r.missing))
	}
	if len(r.expired) > 0 {
		faults = append(faults, "has expired on "+text.List(r.expired))
	}
	return fmt.Sprintf("%s (reported %s)", strings.Join(faults, " and "), r.since.UTC().Format(time.RFC3339))
}
