package kubeadmconfig

import (
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/text"
)

// defaults are the values that kubeadm fills in before it stores a configuration.
var defaults = map[string]string{
	"caCertificateValidityPeriod": "87600h0m0s",
	"certificateValidityPeriod":   "8760h0m0s",
	"certificatesDir":             "/etc/kubernetes/pki",
	"clusterName":                 "kubernetes",
	"dns.type":                    "CoreDNS",
	"encryptionAlgorithm":         "RSA-2048",
	"etcd.local.dataDir":          "/var/lib/etcd",
	"imageRepository":             "registry.k8s.io",
	"networking.dnsDomain":        "cluster.local",
	"networking.serviceSubnet":    "10.96.0.0/12",
}

// Settings flattens a configuration to the sorted values of each field path, for comparison with another.
// It leaves out what makes no difference to kubeadm: API version, order, defaults and ignored keys.
func Settings(document string) map[string][]string {
	var config Config
	root := config.parse(document)
	schema, values := config.chooseSchema(root), map[string][]string{}
	delete(root, "apiVersion")
	delete(root, "kind")
	flatten(values, schema, Place{Value: map[any]any(root)})

	settings := map[string][]string{}
	for field, list := range values {
		slices.Sort(list)
		list = slices.Compact(list)
		if len(list) > 1 || list[0] != defaults[field] {
			settings[field] = list
		}
	}
	// Newer kubeadm fills the one in from the other.
	if slices.Equal(settings["etcd.external.httpEndpoints"], settings["etcd.external.endpoints"]) {
		delete(settings, "etcd.external.httpEndpoints")
	}
	// The default before 1.25, and a field that v1beta4 moved to another kind.
	if slices.Contains(settings["imageRepository"], "k8s.gcr.io") {
		delete(settings, "imageRepository")
	}
	delete(settings, "apiServer.timeoutForControlPlane")
	return settings
}

func flatten(into map[string][]string, schema shape, at Place) {
	for child := range at.Children() {
		inner := shapeAt(schema, child.Key)
		if (inner != nil || child.IsItem) && !at.IsNamedBy(child) {
			flatten(into, inner, child)
		}
	}
	isSet := at.Value != nil && (at.Value != false || strings.HasPrefix(at.Field, "featureGates."))
	if isSet && at.Field != "" && !isCollection(at.Value) {
		into[at.Field] = append(into[at.Field], normalise(at.Field, schema, text.WithoutKey(scalar(at.Value))))
	}
}

func shapeAt(schema shape, key string) shape {
	switch schema := schema.(type) {
	case object:
		return schema[key]
	case listOf:
		return schema.item
	case mapOf:
		return schema.value
	}
	return schema
}

func normalise(field string, schema shape, value string) string {
	if d, err := time.ParseDuration(value); schema == duration && err == nil {
		return d.String()
	}
	if strings.HasSuffix(field, "SANs") || field == "controlPlaneEndpoint" {
		return strings.ToLower(value)
	}
	return value
}
