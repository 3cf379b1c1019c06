package cluster

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Each breaks two rules, so that it draws a finding even if the policy turns one off.
var faultyPatches = map[string]string{
	rules.KindConfigMap: `{"data":{"ClusterConfiguration":"certlatch probe"},"immutable":true}`,
	rules.KindSecret:    `{"data":{"tls.crt":"cHJvYmU="},"metadata":{"annotations":{"listener.cattle.io/cn-probe":"https://certlatch-probe"}}}`,
}

// Probe sends a faulty write to a guarded object as a dry run, and returns the API server's warnings and refusal.
// It is an error if something other than certlatch's webhook stopped the write, because that shows nothing.
func (c *Client) Probe(ctx context.Context, ref rules.Ref) ([]string, error) {
	result := c.Core.RESTClient().Patch(types.MergePatchType).Namespace(metav1.NamespaceSystem).Resource(ref.Resource()).Name(ref.Name).
		Param("dryRun", metav1.DryRunAll).Param("fieldManager", "certlatch-probe").Body([]byte(faultyPatches[ref.Kind])).Do(ctx)
	var replies []string
	for _, warning := range result.Warnings() {
		replies = append(replies, warning.Text)
	}
	err := result.Error()
	if err == nil {
		return replies, nil
	}
	if !strings.Contains(err.Error(), webhookSuffix+`"`) {
		return nil, err
	}
	return append(replies, err.Error()), nil
}
