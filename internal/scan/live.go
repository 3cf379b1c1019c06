package scan

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/probe"
)

// lookForLoops puts a running loop first, because it is what the operator came for.
func (s *Scan) lookForLoops(ctx context.Context, client *cluster.Client, while time.Duration) error {
	for _, secret := range s.Secrets {
		sightings, err := client.Observe(ctx, secret.Name, while)
		if apierrors.IsForbidden(err) {
			s.Overview.Unread = append(s.Overview.Unread, "changes to Secret "+secret.Name+" (list and watch), so a loop would go unseen")
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot watch %s (--observe=0 skips that): %w", secret.Name, err)
		}
		if len(sightings) > 0 {
			s.noteWrite(sightings[len(sightings)-1].Object)
		}
		s.Results = append(rules.EvaluateSightings(s.Policy, sightings, while, s.Facts, time.Now()), s.Results...)
	}
	return nil
}

func (s *Scan) probe(ctx context.Context, client *cluster.Client) error {
	installed := s.Installation
	for _, object := range s.Objects {
		if len(installed.Guards) > 0 && !slices.Contains(installed.Guards, object.Name) {
			continue
		}
		replies, err := client.Probe(ctx, object.Ref)
		if err != nil {
			return fmt.Errorf("cannot probe through %s: %w", object.Name, err)
		}
		results := rules.EvaluateProbe(s.Policy, object.Name, &probe.Outcome{Replies: replies, Suspect: suspect(installed)})
		s.Results = append(s.Results, results...)
		s.Overview.Probed = append(s.Overview.Probed, object.Name)
	}
	if len(s.Overview.Probed) == 0 {
		return fmt.Errorf("cannot probe: the cluster has none of the objects that the webhook guards, %v", installed.Guards)
	}
	return nil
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
