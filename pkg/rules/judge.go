// Package rules is certlatch's engine. It turns a write, the facts about a cluster and a policy into
// a verdict. It does no I/O and reads no clock.
package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/pkg/rules/serving"
)

// Write is a change to one guarded object. Stored is nil for a creation, and Proposed for a deletion.
// Where both are set, they must be of one kind.
type Write struct {
	Stored, Proposed *Object
	Writer           Writer
}

// Cluster is what is known besides the write. The zero value knows nothing.
type Cluster struct {
	Facts rule.Facts
	// History is that of the object being written.
	History *rule.History
	// Exists is true if the object is known to be stored.
	Exists bool
}

// Judge returns the verdict on a write.
func Judge(policy Policy, write Write, cluster Cluster, now time.Time) Verdict {
	// kubeadm and k3s send a CREATE first, and need its AlreadyExists.
	if write.Stored == nil && cluster.Exists {
		return nil
	}
	c := newCourt(policy, cluster.Facts, now)
	c.writer = write.Writer
	c.env.History, c.env.Writer, c.env.Creating = cluster.History, write.Writer.Manager, write.Stored == nil
	return c.judge(write.Stored, write.Proposed)
}

// Inspect returns the verdict on an object that is already stored: its state checks, with its overrides honoured.
// The policy's mode plays no part.
func Inspect(policy Policy, object *Object, facts rule.Facts, now time.Time) Verdict {
	policy.Mode = Enforce
	return newCourt(policy, facts, now).judge(nil, object)
}

// InspectNode returns the verdict on what was read on a control-plane node.
func InspectNode(policy Policy, snapshot *node.Snapshot, now time.Time) Verdict {
	c := newCourt(policy, rule.Facts{}, now)
	c.object = "node"
	return apply(c, nodeRules, nil, snapshot)
}

func newCourt(policy Policy, facts rule.Facts, now time.Time) *court {
	return &court{policy: policy, env: rule.Env{Facts: facts, Now: now, Kubeadm: policy.Kubeadm, Serving: policy.Serving}}
}

func (c *court) judge(stored, proposed *Object) Verdict {
	var configMaps [2]*kubeadm.ConfigMap
	var secrets [2]*serving.Secret
	for i, object := range [2]*Object{stored, proposed} {
		if object != nil {
			c.object, c.kind = object.Name, object.Kind
			c.overrides = append(c.overrides, object.overrides...)
			configMaps[i], secrets[i] = object.configMap, object.secret
		}
	}
	isUpdate := stored != nil && proposed != nil

	switch c.kind {
	case KindConfigMap:
		if !isUpdate || !configMaps[0].Equal(configMaps[1]) {
			return apply(c, kubeadmRules, configMaps[0], configMaps[1])
		}
	case KindSecret:
		if !isUpdate || !secrets[0].Equal(secrets[1]) {
			return apply(c, servingRules, secrets[0], secrets[1])
		}
	}
	return nil
}

// apply runs each rule's checks, and has the court rule on what they find.
func apply[T any](c *court, rules []rule.Rule[*T], stored, proposed *T) Verdict {
	var verdict Verdict
	for _, r := range rules {
		if c.policy.Rules[r.ID] == rule.Off {
			continue
		}
		ch := charge{id: r.ID, bindsKubeadm: r.BindsKubeadm, againstServers: r.AgainstServers, deletion: proposed == nil}
		if proposed != nil && r.State != nil {
			ch.findings = r.State(proposed, c.env)
		}
		if stored != nil && len(ch.findings) > 0 {
			ch.stored = r.State(stored, c.env)
		}
		if stored != nil && proposed != nil && r.Change != nil {
			ch.findings = append(ch.findings, r.Change(stored, proposed, c.env)...)
		}
		if proposed == nil && r.Delete != nil {
			ch.findings = r.Delete(stored, c.env)
		}
		if len(ch.findings) > 0 {
			verdict = append(verdict, c.decide(ch)...)
		}
	}
	return verdict
}
