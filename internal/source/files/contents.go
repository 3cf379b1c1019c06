// Package files reads the files that operators have: kubectl's output, manifests, and kubeadm's own.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Contents is what certlatch can use of one file.
type Contents struct {
	Guarded []Guarded
	// KubeadmConfig is the ConfigMap as it was read, if it is among them.
	KubeadmConfig *corev1.ConfigMap
	// InitHosts are the node name and address in an InitConfiguration.
	InitHosts []string

	nodes       []*corev1.Node
	clusterInfo *metav1.PartialObjectMetadata
	titles      []string
}

// Guarded is a guarded object, and where the file has it.
type Guarded struct {
	*rules.Object
	source object
}

// Parse reads a file's text.
func Parse(data []byte) (*Contents, error) {
	c := &Contents{}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty")
	}
	documents, err := readDocuments(data)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		var value any
		if len(document.json) == 0 {
			continue
		}
		if err := utiljson.Unmarshal(document.json, &value); err != nil {
			return nil, err
		}
		if err := c.addValue(value, object{in: &document}); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Find returns a guarded object, or nil.
func (c *Contents) Find(ref rules.Ref) *rules.Object {
	for _, guarded := range c.Guarded {
		if guarded.Ref == ref {
			return guarded.Object
		}
	}
	return nil
}

// HasFacts reports whether there was any Node, a worker too, or cluster-info.
func (c *Contents) HasFacts() bool { return len(c.nodes) > 0 || c.clusterInfo != nil }

// AddFactsTo hands over the Nodes and cluster-info.
func (c *Contents) AddFactsTo(assembler *facts.Assembler) {
	for _, node := range c.nodes {
		assembler.AddNode(node)
	}
	if c.clusterInfo != nil {
		assembler.AddClusterInfo(c.clusterInfo.CreationTimestamp)
	}
}

// Lacks returns the error for Contents that have none of what is wanted.
func (c *Contents) Lacks(wanted string) error {
	if len(c.titles) == 0 {
		return fmt.Errorf("it holds no %s, nor any object with a kind; is it truncated?", wanted)
	}
	return fmt.Errorf("it holds no %s, only %s", wanted, text.List(c.titles))
}

// addValue takes an object, a List or a bare array. at says where it stands.
func (c *Contents) addValue(value any, at object) error {
	if items, isArray := value.([]any); isArray {
		return c.addItems(items, at, at.path)
	}
	o := at
	o.Object, _ = value.(map[string]any)

	// For kubectl, whatever has items is a List.
	if o.has("items") {
		items, _ := o.Object["items"].([]any)
		if o.GetKind() == "" && len(items) > 0 {
			return errors.New("it has items but no kind, as if truncated")
		}
		return c.addItems(items, o, append(slices.Clone(o.path), "items"))
	}
	if err := c.addObject(o); err != nil {
		return fmt.Errorf("%s: %w", text.Show(o.title()), err)
	}
	if o.GetKind() != "" {
		c.titles = append(c.titles, o.title())
	}
	return nil
}

// Each item keeps its way down, so the depth is bounded.
const maxPathSteps = 20

func (c *Contents) addItems(items []any, list object, path []string) error {
	if len(path) > maxPathSteps {
		return errors.New("its Lists are nested too deeply")
	}
	for i, item := range items {
		// The items of a NodeList, say, have no kind of their own.
		if fields, ok := item.(map[string]any); ok && fields["kind"] == nil {
			fields["kind"] = strings.TrimSuffix(list.GetKind(), "List")
			if fields["apiVersion"] == nil {
				fields["apiVersion"] = list.GetAPIVersion()
			}
		}
		if err := c.addValue(item, object{in: list.in, path: append(slices.Clone(path), strconv.Itoa(i))}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Contents) addObject(o object) error {
	isGuarded := o.isIn(metav1.NamespaceSystem) && slices.Contains(rules.Guarded(), rules.Ref{Kind: o.GetKind(), Name: o.GetName()})
	switch {
	case isGuarded && o.isCore(rules.KindSecret):
		return c.addSecret(o)
	case isGuarded && o.isCore(rules.KindConfigMap):
		c.KubeadmConfig = &corev1.ConfigMap{}
		if err := o.into(c.KubeadmConfig); err != nil {
			return err
		}
		return c.addGuarded(rules.FromConfigMap(c.KubeadmConfig), o)
	case o.kubeadmKind() == kubeadmconfig.Key:
		return c.addClusterConfiguration(o)
	case o.kubeadmKind() == "InitConfiguration":
		name, _, _ := unstructured.NestedString(o.Object, "nodeRegistration", "name")
		address, _, _ := unstructured.NestedString(o.Object, "localAPIEndpoint", "advertiseAddress")
		c.InitHosts = append(c.InitHosts, name, address)
	case o.isCore("Node"):
		return c.addNode(o)
	case o.GetAPIVersion() == "v1" && o.has("status", "nodeInfo", "kubeletVersion"):
		// Passing over it would change the facts in silence.
		return errors.New("it looks like a Node, but its kind is not Node")
	case o.isCore(rules.KindConfigMap) && o.GetName() == facts.ClusterInfo && o.isIn(metav1.NamespacePublic):
		c.clusterInfo = &metav1.PartialObjectMetadata{}
		return o.into(c.clusterInfo)
	}
	return nil
}

// addClusterConfiguration takes the text as the file has it, so that the rules see repeated keys and unquoted values.
func (c *Contents) addClusterConfiguration(o object) error {
	written := o.in.text
	// A file's first document keeps its separator, which must not hide that JSON follows.
	if bytes.HasPrefix(written, []byte("---")) {
		_, written, _ = bytes.Cut(written, []byte("\n"))
	}
	if len(o.path) > 0 {
		var err error
		if written, err = utiljson.Marshal(o.Object); err != nil {
			return err
		}
	}
	c.KubeadmConfig = &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: rules.KubeadmConfig},
		Data:       map[string]string{kubeadmconfig.Key: string(written)},
	}
	return c.addGuarded(rules.FromConfigMap(c.KubeadmConfig), o)
}

func (c *Contents) addSecret(o object) error {
	var secret corev1.Secret
	if err := o.into(&secret); err != nil {
		return err
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return c.addGuarded(rules.FromSecret(&secret), o)
}

func (c *Contents) addGuarded(guarded *rules.Object, source object) error {
	if c.Find(guarded.Ref) != nil {
		return errors.New("it comes twice, so it is unclear which to judge")
	}
	c.Guarded = append(c.Guarded, Guarded{guarded, source})
	return nil
}

func (c *Contents) addNode(o object) error {
	// The images are most of a Node, and no rule reads them.
	unstructured.RemoveNestedField(o.Object, "status", "images")
	node := &corev1.Node{}
	if err := o.into(node); err != nil {
		return err
	}
	if node.Name == "" {
		return errors.New("it has no name")
	}
	c.nodes = append(c.nodes, node)
	return nil
}
