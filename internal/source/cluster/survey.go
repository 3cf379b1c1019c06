package cluster

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Survey is one reading of a live cluster.
type Survey struct {
	Facts   rule.Facts
	Objects []*rules.Object
	Webhook WebhookState
	// Forbidden names what the user may not read.
	Forbidden []string
}

// WebhookState says whether the API server calls certlatch.
type WebhookState string

// The states.
const (
	WebhookUnknown    WebhookState = "unknown"
	WebhookAbsent     WebhookState = "not registered"
	WebhookRegistered WebhookState = "registered"
	WebhookBypassed   WebhookState = "bypassed"
)

// Take reads a cluster. What is forbidden is noted; any other failure is an error.
func Take(ctx context.Context, config *rest.Config) (*Survey, error) {
	core, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	admission, err := admissionclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}

	s := &surveyor{core: core}
	s.readFacts(ctx)
	s.readObjects(ctx)
	s.readWebhook(ctx, admission)
	if s.err != nil {
		return nil, fmt.Errorf("cannot read the cluster at %s: %w", config.Host, s.err)
	}
	return &s.Survey, nil
}

type surveyor struct {
	Survey
	core corev1client.CoreV1Interface
	err  error
}

// got reports whether a read gave an object, and notes why not.
func (s *surveyor) got(what string, err error) bool {
	switch {
	case apierrors.IsForbidden(err):
		s.Forbidden = append(s.Forbidden, what)
	case err != nil && !apierrors.IsNotFound(err) && s.err == nil:
		s.err = err
	}
	return err == nil
}

func (s *surveyor) readFacts(ctx context.Context) {
	var assembler facts.Assembler
	for _, label := range facts.RoleLabels() {
		nodes, err := s.core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: label})
		if !s.got("Nodes", err) {
			return
		}
		for i := range nodes.Items {
			assembler.AddNode(&nodes.Items[i])
		}
	}
	if info, err := s.core.ConfigMaps(metav1.NamespacePublic).Get(ctx, facts.ClusterInfo, metav1.GetOptions{}); s.got("ConfigMap "+facts.ClusterInfo, err) {
		assembler.AddClusterInfo(info.CreationTimestamp)
	}
	s.Facts = assembler.Facts()
}

func (s *surveyor) readObjects(ctx context.Context) {
	for _, ref := range rules.Guarded() {
		what := ref.Kind + " " + ref.Name
		if ref.Kind == rules.KindSecret {
			if secret, err := s.core.Secrets(metav1.NamespaceSystem).Get(ctx, ref.Name, metav1.GetOptions{}); s.got(what, err) {
				s.Objects = append(s.Objects, rules.FromSecret(secret))
			}
		} else if configMap, err := s.core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, ref.Name, metav1.GetOptions{}); s.got(what, err) {
			s.Objects = append(s.Objects, rules.FromConfigMap(configMap))
		}
	}
}

func (s *surveyor) readWebhook(ctx context.Context, admission admissionclient.AdmissionregistrationV1Interface) {
	s.Webhook = WebhookUnknown
	configurations, err := admission.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if !s.got("ValidatingWebhookConfigurations", err) {
		return
	}
	s.Webhook = WebhookAbsent
	for _, configuration := range configurations.Items {
		for _, webhook := range configuration.Webhooks {
			if strings.HasSuffix(webhook.Name, ".certlatch.io") {
				s.Webhook = WebhookRegistered
			}
		}
	}
	if s.Webhook == WebhookAbsent {
		return
	}
	if namespace, err := s.core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{}); s.got("Namespace kube-system", err) {
		if _, bypassed := namespace.Labels[rules.BypassLabel]; bypassed {
			s.Webhook = WebhookBypassed
		}
	}
}
