package kubeadmconfig

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// shape is the type that kubeadm expects at one place in the document.
type shape interface {
	check(c *Config, field string, value any)
}

type (
	object   map[string]shape
	listOf   struct{ item shape }
	mapOf    struct{ value shape }
	leaf     string
	anything struct{}
)

const (
	str      leaf = "a string"
	boolean  leaf = "a boolean"
	duration leaf = "a duration"
)

// schemas has every version that releases.APIVersion knows.
var schemas = map[string]object{
	"v1beta1": clusterConfiguration(2),
	"v1beta2": clusterConfiguration(2),
	"v1beta3": clusterConfiguration(3),
	"v1beta4": clusterConfiguration(4),
	// No kubeadm writes it yet, and it started as a copy.
	"v1": clusterConfiguration(4),
}

// IsTopLevelKey reports whether a ClusterConfiguration has such a key, besides apiVersion and kind.
func IsTopLevelKey(key string) bool { return schemas["v1beta4"][key] != nil }

// clusterConfiguration returns the schema of one v1beta version.
func clusterConfiguration(beta int) object {
	image := object{"imageRepository": str, "imageTag": str}
	process := object{"extraArgs": mapOf{str}}
	if beta >= 4 {
		process = object{
			"extraArgs": listOf{object{"name": str, "value": str}},
			"extraEnvs": listOf{object{"name": str, "value": str, "valueFrom": anything{}}},
		}
	}
	component := process.with(object{"extraVolumes": listOf{object{
		"name": str, "hostPath": str, "mountPath": str, "readOnly": boolean, "pathType": str,
	}}})
	apiServer := component.with(object{"certSANs": listOf{str}})
	local := process.with(image).with(object{"dataDir": str, "serverCertSANs": listOf{str}, "peerCertSANs": listOf{str}})
	external := object{"endpoints": listOf{str}, "caFile": str, "certFile": str, "keyFile": str}
	dns := maps.Clone(image)

	root := object{
		"etcd":              object{"local": local, "external": external},
		"networking":        object{"serviceSubnet": str, "podSubnet": str, "dnsDomain": str},
		"apiServer":         apiServer,
		"controllerManager": component,
		"scheduler":         component,
		"dns":               dns,
		"featureGates":      mapOf{boolean},
		"kubernetesVersion": str, "controlPlaneEndpoint": str, "certificatesDir": str,
		"imageRepository": str, "clusterName": str,
	}
	if beta == 2 {
		root["useHyperKubeImage"] = boolean
		dns["type"] = str
	}
	if beta < 4 {
		apiServer["timeoutForControlPlane"] = duration
		return root
	}
	dns["disabled"] = boolean
	external["httpEndpoints"] = listOf{str}
	return root.with(object{
		"proxy":                       object{"disabled": boolean},
		"encryptionAlgorithm":         str,
		"certificateValidityPeriod":   duration,
		"caCertificateValidityPeriod": duration,
	})
}

func (o object) with(more object) object {
	merged := maps.Clone(o)
	maps.Copy(merged, more)
	return merged
}

func (o object) check(c *Config, field string, value any) {
	entries, isRoot := value.(mapping)
	if !isRoot {
		entries = expect[map[any]any](c, field, value, "a mapping")
	}
	// Only an item of a list has a value.
	here := Place{Field: field, Value: map[any]any(entries), IsItem: o["value"] != nil}
	for child := range here.Children() {
		known := o[child.Key]
		switch {
		case known != nil:
			known.check(c, child.Field, child.Value)
		case isRoot && (strings.EqualFold(child.Key, "apiVersion") || strings.EqualFold(child.Key, "kind")):
		default:
			detail, advice := c.explainUnknown(o, child.Key)
			c.ignore(child.Field, "unknown", detail, advice)
		}
	}
}

func (c *Config) explainUnknown(o object, name string) (detail, advice string) {
	if strings.Contains(name, "\u00a0") {
		return "kubeadm ignores this key, because a no-break space (U+00A0) is part of it.", "Use plain spaces."
	}
	for known := range o {
		if strings.EqualFold(known, name) {
			return "kubeadm ignores this key, because keys are case-sensitive.", "Spell it " + known + "."
		}
	}
	if c.IsNewerThanKnown() {
		detail = fmt.Sprintf("kubeadm ignores this key, unless it is new after 1.%d, the last release that certlatch knows.", releases.Newest)
		return detail, "Compare its spelling with your release's documentation."
	}
	return "kubeadm ignores this key, because this API version has no such field.", "Correct or remove it."
}

func (l listOf) check(c *Config, field string, value any) {
	checkEach(c, l.item, Place{Field: field, Value: expect[[]any](c, field, value, "a list")})
}

func (m mapOf) check(c *Config, field string, value any) {
	checkEach(c, m.value, Place{Field: field, Value: expect[map[any]any](c, field, value, "a mapping")})
}

func checkEach(c *Config, want shape, collection Place) {
	for child := range collection.Children() {
		want.check(c, child.Field, child.Value)
	}
}

func (l leaf) check(c *Config, field string, value any) {
	if l == boolean {
		expect[bool](c, field, value, string(l))
		return
	}
	s := expect[string](c, field, value, string(l))
	if l == duration && s == value {
		if _, err := time.ParseDuration(s); err != nil {
			c.fail(field, s, text.Show(s)+" is not a duration.", "Write it like 8760h.")
		}
	}
}

func (anything) check(*Config, string, any) {}

// expect returns value as a T, and records a fault if it is neither that nor null.
func expect[T any](c *Config, field string, value any, want string) T {
	typed, ok := value.(T)
	if ok || value == nil {
		return typed
	}
	fix := "Make it " + want + "."
	switch {
	case strings.HasSuffix(field, ".extraArgs"):
		fix = "Write arguments as a mapping up to v1beta3, and as a list of name and value from v1beta4."
	case want == string(str) && !isCollection(value):
		fix = "Put it in quotes."
	}
	found := typeOf(value)
	if !isCollection(value) && text.IsSecret(field, scalar(value)) {
		found.words = "of another type"
	}
	c.fail(field, found.id, fmt.Sprintf("It is %s where kubeadm needs %s.", found.words, want), fix)
	return typed
}

func isCollection(value any) bool {
	_, isList := value.([]any)
	return isList || asMapping(value) != nil
}

// foundType describes a value of the wrong type. Override tokens hash id, so only words may be reworded.
type foundType struct{ id, words string }

func typeOf(value any) foundType {
	switch value := value.(type) {
	case string:
		return foundType{id: "a string", words: "a string"}
	case []any:
		return foundType{id: "a list", words: "a list"}
	case map[any]any:
		return foundType{id: "a mapping", words: "a mapping"}
	case bool:
		return foundType{id: fmt.Sprint("the boolean ", value), words: fmt.Sprint("the boolean ", value)}
	default:
		return foundType{id: fmt.Sprint("the number ", value), words: fmt.Sprint("the number ", value)}
	}
}
