package cluster

import (
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// path is what decides whether the API server calls the webhook at all.
type path struct {
	bypassed   *summaries[*corev1.Namespace, bool]
	registered *summaries[*admissionregistrationv1.ValidatingWebhookConfiguration, bool]
}

// WatchPath adds the watches that InPath needs. Call it before Run.
func (w *Watcher) WatchPath(client *Client, configuration string) {
	w.path = &path{
		bypassed: newSummaries(func(namespace *corev1.Namespace) bool { return isBypassed(namespace) }, func() {}),
		registered: newSummaries(func(configuration *admissionregistrationv1.ValidatingWebhookConfiguration) bool {
			return len(configuration.Webhooks) > 0
		}, func() {}),
	}
	w.watchOne(client.Core.RESTClient(), "namespaces", "", metav1.NamespaceSystem, w.path.bypassed)
	w.watchOne(client.Admission.RESTClient(), "validatingwebhookconfigurations", "", configuration, w.path.registered)
}

// InPath is false while the bypass label is set or the webhook configuration is gone.
func (w *Watcher) InPath() (inPath, known bool) {
	if w.path == nil {
		return false, false
	}
	bypassed, namespaceListed := w.path.bypassed.all()
	registered, configurationListed := w.path.registered.all()
	return !slices.Contains(bypassed, true) && slices.Contains(registered, true), namespaceListed && configurationListed
}
