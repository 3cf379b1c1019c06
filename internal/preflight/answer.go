package preflight

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// answer judges the node together with its cluster, as scan does. stored is nil if kubeadm-config could not be read.
func (p *Preflight) answer(ctx context.Context, pass *Pass, stored *corev1.ConfigMap) error {
	options := scan.Options{Policy: p.Policy, Timeout: p.ClusterTimeout, To: p.To, Node: pass.snapshot}
	survey := &cluster.Survey{Installation: cluster.Installation{State: cluster.WebhookAbsent}}
	survey.Facts = facts.OfUnreadCluster(facts.NotAsked)

	if p.ConfigFile == "" && p.client == nil {
		survey.Facts = facts.OfUnreadCluster("no kubeconfig works")
	} else if p.ConfigFile == "" {
		read, err := p.client.Survey(ctx, cluster.Depth{AskServers: true, Upgrade: true, Timeout: p.ClusterTimeout})
		if err == nil {
			survey = read
		} else {
			survey.Facts, survey.Failure, survey.HasFailedRead = facts.OfUnreadCluster("no answer"), err, true
		}
	}
	if stored != nil && survey.KubeadmConfig == nil && !survey.LacksKubeadmConfig && !survey.Facts.CouldNotRead(facts.StoredConfig) {
		survey.Objects = append(survey.Objects, rules.FromConfigMap(stored))
	}
	survey.Facts = survey.Facts.Without(facts.SecretChanges, facts.NotAsked)

	scanned, err := scan.Assess(survey, options, time.Now())
	if err != nil {
		return err
	}
	pass.Assessment, pass.Incomplete = scanned.Assessment, scanned.Incomplete
	return nil
}

// settleAnswer makes the answer agree with the exit status. An upgrade that is blocked is so whatever else failed.
func (p *Pass) settleAnswer() {
	switch {
	case p.Answer == nil || p.Incomplete == nil:
	case p.Answer.Verdict == rules.Blocked:
		p.Incomplete = nil
	default:
		p.Answer.Verdict = rules.CannotTell
	}
}
