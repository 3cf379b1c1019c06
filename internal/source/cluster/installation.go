package cluster

import (
	"context"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules"
)

// WebhookState says whether the API server calls certlatch.
type WebhookState string

// The states.
const (
	WebhookUnknown    WebhookState = "unknown"
	WebhookAbsent     WebhookState = "not registered"
	WebhookRegistered WebhookState = "registered"
	WebhookBypassed   WebhookState = "bypassed"
)

// Installation is what a cluster shows of the chart. A pointer is nil for what could not be read.
type Installation struct {
	State WebhookState
	// Namespace and Name are those of the Service, and so of the chart's other objects.
	Namespace, Name string
	// Guards are the names of the objects that it judges.
	Guards []string

	Policy *rules.Policy
	// PolicyFault is why an installed policy could not be used, as when it is a newer release's.
	PolicyFault error
	Pods        *Pods
	Latch       *bool
	// Agent wants no pods where it is off.
	Agent *Pods
}

// Pods counts those of a Deployment or DaemonSet.
type Pods struct {
	Ready  int32
	Wanted int32
}

// Each of the chart's webhooks is named after a guarded object and this.
const webhookSuffix = ".certlatch.io"

func (s *surveyor) readInstallation(ctx context.Context) {
	found := &s.found.Installation
	found.State = WebhookUnknown
	configurations, err := s.Admission.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if !s.noteRead("ValidatingWebhookConfigurations", err) {
		return
	}
	found.State = WebhookAbsent
	for _, configuration := range configurations.Items {
		for _, webhook := range configuration.Webhooks {
			found.add(webhook)
		}
	}
	if found.State == WebhookAbsent {
		return
	}

	namespace, err := s.Core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if s.noteRead("Namespace kube-system", err) && isBypassed(namespace) {
		found.State = WebhookBypassed
	}
	if found.Name != "" {
		s.readPolicy(ctx, found)
		s.readPods(ctx, found)
		s.readExtras(ctx, found)
	}
}

func isBypassed(namespace metav1.Object) bool {
	_, labelled := namespace.GetLabels()[rules.BypassLabel]
	return labelled
}

func (i *Installation) add(webhook admissionregistrationv1.ValidatingWebhook) {
	object, isOurs := strings.CutSuffix(webhook.Name, webhookSuffix)
	if !isOurs {
		return
	}
	i.State, i.Guards = WebhookRegistered, append(i.Guards, object)
	if service := webhook.ClientConfig.Service; service != nil {
		i.Namespace, i.Name = service.Namespace, service.Name
	}
}

func (s *surveyor) readPolicy(ctx context.Context, found *Installation) {
	configMap, err := s.Core.ConfigMaps(found.Namespace).Get(ctx, found.Name, metav1.GetOptions{})
	if !s.noteRead("ConfigMap "+found.Namespace+"/"+found.Name, err) {
		return
	}
	policy, err := rules.ParsePolicy([]byte(configMap.Data["policy.yaml"]))
	if err != nil {
		found.PolicyFault = err
		return
	}
	found.Policy = &policy
}

func (s *surveyor) readPods(ctx context.Context, found *Installation) {
	deployment, err := s.Apps.Deployments(found.Namespace).Get(ctx, found.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		found.Pods = &Pods{}
	}
	if !s.noteRead("Deployment "+found.Namespace+"/"+found.Name, err) {
		return
	}
	found.Pods = &Pods{Ready: deployment.Status.ReadyReplicas, Wanted: *deployment.Spec.Replicas}
	// Below 1.28 one webhook takes both Secrets, so only the pods' flag tells what is guarded.
	for _, arg := range deployment.Spec.Template.Spec.Containers[0].Args {
		if names, isGuard := strings.CutPrefix(arg, "--guard="); isGuard {
			found.Guards = slices.Collect(strings.SplitSeq(names, ","))
		}
	}
}

func (s *surveyor) readExtras(ctx context.Context, found *Installation) {
	_, err := s.Admission.MutatingWebhookConfigurations().Get(ctx, found.Name, metav1.GetOptions{})
	if s.noteRead("MutatingWebhookConfiguration "+found.Name, err) || apierrors.IsNotFound(err) {
		found.Latch = new(err == nil)
	}

	name := found.Name + "-agent"
	agent, err := s.Apps.DaemonSets(found.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case s.noteRead("DaemonSet "+found.Namespace+"/"+name, err):
		found.Agent = &Pods{Ready: agent.Status.NumberReady, Wanted: max(agent.Status.DesiredNumberScheduled, 1)}
	case apierrors.IsNotFound(err):
		found.Agent = &Pods{}
	}
}
