package rules

import (
	"cmp"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Write is a change to one guarded object. Stored is nil for a creation, and Proposed for a deletion.
// Where both are set, they must be of one kind.
type Write struct {
	Stored, Proposed *Object
	Writer           Writer
	// UpgradeTo is a minor from Target, or zero.
	// With it, kubeadm-config is also judged as the upgrade to that release would read it.
	UpgradeTo uint
}

// Ref names the object that is written.
func (w Write) Ref() Ref { return cmp.Or(w.Proposed, w.Stored, &Object{}).Ref }

// Operation is CREATE, UPDATE or DELETE.
func (w Write) Operation() string {
	switch {
	case w.Stored == nil:
		return "CREATE"
	case w.Proposed == nil:
		return "DELETE"
	}
	return "UPDATE"
}

// Cluster is what is known of a cluster besides the write. The zero value knows nothing.
type Cluster struct {
	Facts facts.Facts
	// History is that of the object being written.
	History *facts.History
	// Deleted is the last version of kubeadm-config, if it is gone now.
	// It may be created again as it was, even if it had a fault.
	Deleted *Object
	// Replaced lets the last edit of kubeadm-config be taken back. It may be nil.
	Replaced *Replaced
}

// Evaluate runs the rules on a write.
func Evaluate(policy Policy, write Write, cluster Cluster, now time.Time) Results {
	e := newEvaluation(policy, cluster.Facts, now)
	e.env.History = cluster.History
	e.env.Writer, e.env.User = write.Writer.Manager, write.Writer.User
	e.env.Creating = write.Stored == nil
	e.env.TakesBack = cluster.Replaced.isRestoredBy(policy, write, now)
	e.env.UnseenEditAt = cluster.Replaced.unseenAt(write, now)
	results := e.runOn(write)
	if write.Stored == nil && cluster.Deleted != nil {
		results.waiveFaultsOf(newEvaluation(policy, cluster.Facts, now).runOn(Write{Proposed: cluster.Deleted}))
	}
	return results.withUpgrade(e.metByUpgrade(write.Proposed.config(), write.UpgradeTo)).planned(cluster.Facts, now)
}

// evaluation is one pass of the rules over one thing.
type evaluation struct {
	policy Policy
	env    rule.Env
	// object has no Kind for a node, which has no annotations to override with.
	object    Ref
	write     Write
	overrides []string
	editCheck *remedy.EditCheck
}

func newEvaluation(policy Policy, known facts.Facts, now time.Time) *evaluation {
	env := rule.Env{Facts: known, Now: now, Kubeadm: policy.Kubeadm, Serving: policy.Serving}
	return &evaluation{policy: policy, env: env}
}

func (e *evaluation) runOn(write Write) Results {
	e.write, e.object = write, write.Ref()

	// An absent object has no summary and no overrides.
	stored, proposed := cmp.Or(write.Stored, &Object{}), cmp.Or(write.Proposed, &Object{})
	e.overrides = append(e.overrides, stored.overrides...)
	e.overrides = append(e.overrides, proposed.overrides...)
	if write.Stored.Equal(write.Proposed) {
		return nil
	}
	switch e.object.Kind {
	case KindConfigMap:
		// A stored object that is judged by itself is its own alternative.
		before := stored
		if e.env.Inspecting {
			before = proposed
		}
		e.setEditCheck(before.config(), proposed.config(), before.Written)
		return run(e, kubeadmRules, stored.configMap, proposed.configMap).withSiblingOverrides()
	case KindSecret:
		return run(e, servingRules, stored.secret, proposed.secret).withSiblingOverrides()
	}
	return nil
}

func run[T any](e *evaluation, rules []rule.Rule[*T], stored, proposed *T) Results {
	var results Results
	for _, r := range rules {
		if e.policy.Rules[r.ID] == rule.Off {
			continue
		}
		if found := check(r, stored, proposed, e.env); len(found.findings) > 0 {
			results = append(results, e.decide(found.bounded())...)
		}
	}
	return results
}

// ruleFindings is what one rule found.
type ruleFindings struct {
	rule.Info
	findings []rule.Finding
	// alreadyStored is what its state check finds on the stored object.
	alreadyStored []rule.Finding
}

func check[T any](r rule.Rule[*T], stored, proposed *T, env rule.Env) ruleFindings {
	found := ruleFindings{Info: r.Info}
	if proposed == nil {
		if stored != nil && r.Delete != nil {
			found.findings = r.Delete(stored, env)
		} else if stored == nil && r.Absent != nil {
			found.findings = r.Absent(env)
		}
		return found
	}
	if r.State != nil {
		found.findings = r.State(proposed, env)
	}
	if stored == nil {
		return found
	}
	if len(found.findings) > 0 {
		found.alreadyStored = r.State(stored, env)
	}
	if r.Change != nil {
		found.findings = append(found.findings, r.Change(stored, proposed, env)...)
	}
	return found
}
