package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Answer is what certlatch knows about one upgrade.
type Answer struct {
	// From and To are minors such as 1.34. From is empty if it is unknown.
	From      string     `json:"from"`
	To        string     `json:"to"`
	Verdict   Verdict    `json:"answer"`
	Questions []Question `json:"questions"`
	// WithKubeadm is false for a cluster of k3s or RKE2 alone.
	WithKubeadm bool `json:"-"`
	// NeedsNodes is true if preflight on some node would see more.
	NeedsNodes bool `json:"-"`
}

// Verdict is an Answer in a few words. None says that the upgrade will pass.
type Verdict string

// The verdicts.
const (
	Blocked        Verdict = "blocked"
	NoKnownBlocker Verdict = "no known blocker"
	CannotTell     Verdict = "cannot tell"
)

// Question is one thing that must hold for an upgrade, and what is known of it. Its text is safe to print.
type Question struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Status Status `json:"status"`
	// NotSeen says which of its evidence is lacking. With a finding, the Status is still that of the finding.
	NotSeen []string `json:"notSeen,omitempty"`
	// Remarks are worth knowing, and are no fault.
	Remarks []string `json:"remarks,omitempty"`
}

// Status is the gravest thing that is known of a Question.
type Status string

// The statuses. A question is StatusOK only if all the evidence of its rules was read.
const (
	StatusOK      Status = "ok"
	StatusNotSeen Status = "not seen"
	StatusWarning Status = "warning"
	StatusBlocked Status = "blocked"
)

func (s *ClusterState) answer(policy Policy, results Results, now time.Time) *Answer {
	answer := &Answer{Verdict: NoKnownBlocker, WithKubeadm: s.isKubeadms()}
	if minor, isKnown := kubeadmconfig.Minor(s.OldestVersion()); isKnown {
		answer.From = fmt.Sprint("1.", minor)
	}
	answer.To = fmt.Sprint("1.", s.UpgradeTo)

	gaps := s.gaps(now)
	answer.NeedsNodes = gaps.in([]facts.Evidence{facts.NodeFiles, facts.KubeletFiles, facts.EtcdStatus}) != nil
	for _, q := range questions {
		shown := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !q.shows(r) })
		words := q.wordsFor(answer.WithKubeadm, s.isK3s())
		if words == "" && !slices.ContainsFunc(shown, func(r Result) bool { return slices.Contains(q.rules, r.Rule) }) {
			continue
		}
		words = strings.ReplaceAll(cmp.Or(words, q.forKubeadm, q.forK3s), "TARGET", answer.To)
		answer.Questions = append(answer.Questions, q.answered(words, shown, gaps.in(q.needs(policy))))
	}

	switch {
	case results.Action() == Deny:
		answer.Verdict = Blocked
	case s.isTooBlind():
		answer.Verdict = CannotTell
	}
	return answer
}

func (q question) wordsFor(isKubeadms, isK3s bool) string {
	switch {
	case isKubeadms && q.forKubeadm != "":
		return q.forKubeadm
	case isK3s:
		return q.forK3s
	}
	return ""
}

func (q question) answered(words string, shown Results, notSeen []string) Question {
	faults, remarks := shown.withoutRemarks()
	answered := Question{ID: q.id, Text: words, Status: StatusOK, NotSeen: notSeen}
	for _, remark := range remarks {
		if line := text.Line(remark.Field + ": " + remark.Problem); !slices.Contains(answered.Remarks, line) {
			answered.Remarks = append(answered.Remarks, line)
		}
	}
	switch {
	case faults.Action() == Deny:
		answered.Status = StatusBlocked
	case len(faults) > 0:
		answered.Status = StatusWarning
	case len(notSeen) > 0:
		answered.Status = StatusNotSeen
	}
	return answered
}

// isTooBlind is true if having no finding means little. What the user chose not to read does not count.
func (s *ClusterState) isTooBlind() bool {
	essentials := []facts.Evidence{facts.Nodes, facts.Pods}
	if s.isKubeadms() {
		essentials = append(essentials, facts.StoredConfig)
	}
	return s.HasFailedRead || slices.ContainsFunc(essentials, s.Facts.FailedToRead)
}

// isKubeadms is also true where kubeadm-config could not be read, and nothing shows another installer.
func (s *ClusterState) isKubeadms() bool {
	return s.Find(KubeadmConfig) != nil || s.Facts.MadeByKubeadm() || s.Node != nil || s.Facts.CouldNotRead(facts.StoredConfig) && !s.isK3s()
}

func (s *ClusterState) isK3s() bool { return s.Facts.HasK3sOrRKE2() || s.hasServingSecret() }

func (s *ClusterState) hasServingSecret() bool {
	return slices.ContainsFunc(s.Objects, func(object *Object) bool { return object.Kind == KindSecret })
}
