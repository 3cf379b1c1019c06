// Package manifest reads the files that operators have: kubectl's output, manifests, and kubeadm's own.
package manifest

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/json"

	"github.com/certlatch/certlatch/internal/cluster"
	"github.com/certlatch/certlatch/internal/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Contents is what certlatch can use of one or more files.
type Contents struct {
	// Objects are the guarded objects, and KubeadmConfig the first of them as it was read, if it is there.
	Objects       []*rules.Object
	KubeadmConfig *corev1.ConfigMap
	Servers       []rule.Node
	// Founded is when cluster-info was created, or zero.
	Founded time.Time
	// HasFacts is true if there was any Node, a worker too, or cluster-info.
	HasFacts bool
	// InitHosts are the node name and address in an InitConfiguration.
	InitHosts []string

	others []string
}

// Add reads normalised text into the Contents.
func (c *Contents) Add(data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
	documents, err := split(data)
	if err != nil {
		return err
	}
	for _, document := range documents {
		converted, err := document.toJSON()
		if err != nil {
			return err
		}
		if err := c.addValue(converted, document.text, "", 0); err != nil {
			return err
		}
	}
	return nil
}

// Lacks returns the error for Contents that have none of what is wanted.
func (c *Contents) Lacks(wanted string) error {
	if len(c.others) == 0 {
		return fmt.Errorf("it holds no %s, nor any object with a kind; is it truncated?", wanted)
	}
	return fmt.Errorf("it holds no %s, only %s", wanted, text.List(c.others))
}

type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Items []stdjson.RawMessage `json:"items"`
}

// Each level of a List is scanned again, so the depth is bounded.
const maxListDepth = 3

// addValue takes one JSON value. original is its text in the file, and listKind the kind that its List implies.
func (c *Contents) addValue(value, original []byte, listKind string, depth int) error {
	var h header
	var err error
	switch {
	case depth > maxListDepth:
		return errors.New("its Lists are nested too deeply")
	case bytes.HasPrefix(value, []byte("[")):
		h.Kind, err = "List", stdjson.Unmarshal(value, &h.Items)
	case bytes.HasPrefix(value, []byte("{")):
		// kubeadm matches apiVersion and kind in any case, as this decoder does.
		err = stdjson.Unmarshal(value, &h)
	}
	h.Kind = cmp.Or(h.Kind, listKind)
	if err != nil {
		return fmt.Errorf("it holds something that is not a Kubernetes object: %w", err)
	}

	if itemKind, isList := strings.CutSuffix(h.Kind, "List"); isList {
		for _, item := range h.Items {
			if err := c.addValue(item, item, itemKind, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if h.Kind == "" && len(h.Items) > 0 {
		return errors.New("it has items but no kind, as if truncated")
	}
	if err := c.addObject(h, value, original); err != nil {
		return fmt.Errorf("%s: %w", text.Show(h.title()), err)
	}
	if h.Kind != "" {
		c.others = append(c.others, h.title())
	}
	return nil
}

func (h header) title() string {
	return strings.Join(slices.DeleteFunc([]string{h.Kind, h.Metadata.Namespace, h.Metadata.Name}, func(s string) bool { return s == "" }), "/")
}

// A file may leave the namespace to kubectl -n.
func (h header) isIn(namespace string) bool {
	return cmp.Or(h.Metadata.Namespace, namespace) == namespace
}

func (c *Contents) addObject(h header, value, original []byte) error {
	isGuarded := h.isIn(metav1.NamespaceSystem) && slices.Contains(rules.Guarded(), rules.Ref{Kind: h.Kind, Name: h.Metadata.Name})
	switch {
	case isGuarded && h.Kind == rules.KindSecret:
		return decode(value, c.addSecret)
	case isGuarded:
		return decode(value, c.addConfigMap)
	case h.Kind == kubeadmconfig.Key, h.Kind == "" && strings.HasPrefix(h.APIVersion, kubeadmconfig.Group+"/") && hasClusterField(value):
		// The original text, so that the rules see repeated keys and unquoted values.
		return c.addConfigMap(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: rules.KubeadmConfig},
			Data:       map[string]string{kubeadmconfig.Key: string(bytes.TrimPrefix(original, []byte("---\n")))},
		})
	case h.Kind == "InitConfiguration":
		return decode(value, c.addInit)
	case h.Kind == "Node":
		return decode(value, c.addNode)
	case h.APIVersion == "v1" && bytes.Contains(value, []byte(`"kubeletVersion"`)) && h.Kind != rules.KindConfigMap:
		// Passing over it would change the facts in silence.
		return errors.New("it looks like a Node, but its kind is not Node")
	case h.Kind == rules.KindConfigMap && h.Metadata.Name == cluster.InfoName && h.isIn(metav1.NamespacePublic):
		return decode(value, func(info *metav1.PartialObjectMetadata) error {
			c.Founded, c.HasFacts = info.CreationTimestamp.Time, true
			return nil
		})
	}
	return nil
}

// hasClusterField tells a ClusterConfiguration without a kind from one that was cut off before it.
// kubeadm sorts its keys, and this one comes after kind.
func hasClusterField(value []byte) bool { return bytes.Contains(value, []byte(`"kubernetesVersion"`)) }

func decode[T any](value []byte, use func(*T) error) error {
	var object T
	if err := json.UnmarshalCaseSensitivePreserveInts(value, &object); err != nil {
		return err
	}
	return use(&object)
}

func (c *Contents) addConfigMap(configMap *corev1.ConfigMap) error {
	c.KubeadmConfig = configMap
	return c.addGuarded(rules.FromConfigMap(configMap))
}

func (c *Contents) addSecret(secret *corev1.Secret) error {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return c.addGuarded(rules.FromSecret(secret))
}

func (c *Contents) addGuarded(object *rules.Object) error {
	if c.Find(object.Ref) != nil {
		return errors.New("it comes twice, so it is unclear which to judge")
	}
	c.Objects = append(c.Objects, object)
	return nil
}

// Find returns a guarded object, or nil.
func (c *Contents) Find(ref rules.Ref) *rules.Object {
	for _, object := range c.Objects {
		if object.Ref == ref {
			return object
		}
	}
	return nil
}

func (c *Contents) addNode(node *corev1.Node) error {
	if node.Name == "" {
		return errors.New("it has no name")
	}
	if server, ok := cluster.Server(node); ok {
		c.Servers = append(c.Servers, server)
	}
	c.HasFacts = true
	return nil
}

type initConfiguration struct {
	NodeRegistration struct {
		Name string `json:"name"`
	} `json:"nodeRegistration"`
	LocalAPIEndpoint struct {
		AdvertiseAddress string `json:"advertiseAddress"`
	} `json:"localAPIEndpoint"`
}

func (c *Contents) addInit(init *initConfiguration) error {
	c.InitHosts = append(c.InitHosts, init.NodeRegistration.Name, init.LocalAPIEndpoint.AdvertiseAddress)
	return nil
}
