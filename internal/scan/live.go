package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// observe adds to the survey the versions that each serving Secret goes through for a while.
func observe(ctx context.Context, client *cluster.Client, survey *cluster.Survey, o Options) {
	for _, secret := range survey.Secrets {
		if o.Observe == 0 {
			survey.Facts = survey.Facts.Without(facts.SecretChanges, facts.NotAsked)
			return
		}
		watching, cancel := context.WithTimeout(ctx, o.Timeout+o.Observe)
		sightings, err := client.Observe(watching, secret.Name, o.Observe)
		cancel()
		switch {
		case apierrors.IsForbidden(err):
			survey.Facts = survey.Facts.Without(facts.SecretChanges, facts.Forbidden)
			survey.Forbidden = append(survey.Forbidden, "changes to Secret "+secret.Name+" (list and watch), so a loop would go unseen")
		case err != nil:
			survey.Facts, survey.HasFailedRead = survey.Facts.Without(facts.SecretChanges, "no answer"), true
			survey.Failure = cmp.Or(survey.Failure, fmt.Errorf("cannot watch %s (scan --observe=0 skips that): %w", secret.Name, err))
		default:
			survey.Observations = append(survey.Observations, rules.Observation{Sightings: sightings, Length: o.Observe})
		}
	}
}

// sendProbes adds to the survey what came of a faulty dry-run write to each guarded object that can take one.
func sendProbes(ctx context.Context, client *cluster.Client, survey *cluster.Survey, timeout time.Duration) ([]rule.NotChecked, error) {
	giveUp := time.Now().Add(probePatience)
	refs, skipped := probeTargets(survey)
	survey.Probes = map[string]*facts.Probe{}
	for _, ref := range refs {
		probe, err := probeUntil(ctx, giveUp, client, ref, survey.Installation, timeout)
		if err != nil {
			return skipped, fmt.Errorf("cannot probe through %s: %w", ref.Name, err)
		}
		survey.Probes[ref.Name] = probe
	}
	if len(refs)+len(skipped) == 0 {
		return nil, fmt.Errorf("cannot probe: the cluster has none of the objects that the webhook guards, %v", survey.Installation.Guards)
	}
	return skipped, nil
}

// Just after an install, the pods are ready a few seconds before every API server can reach them.
const probePatience = 6 * time.Second

// probeUntil tries again only while the webhook is registered and may yet answer.
func probeUntil(ctx context.Context, giveUp time.Time, client *cluster.Client, ref rules.Ref, installed cluster.Installation, timeout time.Duration) (*facts.Probe, error) {
	mayBeStarting := installed.State == cluster.WebhookRegistered && (installed.Pods == nil || installed.Pods.Ready > 0)
	for {
		probing, cancel := context.WithTimeout(ctx, timeout)
		replies, err := client.Probe(probing, ref)
		cancel()
		probe := &facts.Probe{Replies: replies, Suspect: suspect(installed)}
		if err != nil || probe.Answered() || !mayBeStarting || time.Now().After(giveUp) {
			return probe, err
		}
		time.Sleep(time.Second / 2)
	}
}

// probeTargets leaves out an object that the API server would refuse to patch before it asks the webhook.
func probeTargets(survey *cluster.Survey) (refs []rules.Ref, skipped []rule.NotChecked) {
	skip := func(why string) {
		skipped = append(skipped, rule.NotChecked{
			Subject: "webhook", Reason: "The webhook was not probed through " + rules.KubeadmConfig + ", which " + why + ".", Remedy: "See certlatch rules config-removed.",
		})
	}
	if survey.LacksKubeadmConfig && survey.Facts.MadeByKubeadm() {
		skip("is missing")
	}
	for _, object := range survey.Objects {
		guards := survey.Installation.Guards
		switch {
		case len(guards) > 0 && !slices.Contains(guards, object.Name):
		case object.Kind == rules.KindConfigMap && survey.KubeadmConfig.Immutable != nil && *survey.KubeadmConfig.Immutable:
			skip("cannot be changed")
		default:
			refs = append(refs, object.Ref)
		}
	}
	return refs, skipped
}

func suspect(installed cluster.Installation) string {
	switch {
	case installed.State == cluster.WebhookAbsent:
		return "Its webhook is not registered."
	case installed.State == cluster.WebhookBypassed:
		return "The label " + rules.BypassLabel + " is set on kube-system."
	case installed.Pods != nil && installed.Pods.Ready == 0:
		return "None of its pods is ready."
	}
	return "Either the API server cannot reach its pods, or the caBundle does not match their certificate. The API server's log says which."
}
