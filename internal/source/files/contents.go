// Package files reads the files that operators have: kubectl's output, manifests, and kubeadm's own.
package files

import (
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Contents is what a file says about a cluster as it is. Every value is taken literally.
type Contents struct {
	// KubeadmConfig is the ConfigMap as it was read, if the file has it.
	KubeadmConfig *corev1.ConfigMap
	// InitHosts are the node name and address in an InitConfiguration.
	InitHosts []string

	guarded     []*rules.Object
	nodes       []*corev1.Node
	clusterInfo *metav1.PartialObjectMetadata
	titles      titles
}

// Read reads a file, or stdin for "-", and fails if it has nothing of what is wanted.
func Read(path string, stdin io.Reader, wanted string, has func(*Contents) bool) (*Contents, error) {
	data, err := ReadText(path, stdin)
	if err != nil {
		return nil, InFile(path, err)
	}
	contents, err := Parse(data)
	if err != nil {
		return nil, InFile(path, err)
	}
	if !has(contents) {
		return nil, InFile(path, contents.titles.lack(wanted))
	}
	return contents, nil
}

// Parse reads a file's text.
func Parse(data []byte) (*Contents, error) {
	c := &Contents{}
	if err := eachObject(data, nil, c.add); err != nil {
		return nil, err
	}
	return c, nil
}

// Find returns a guarded object, or nil.
func (c *Contents) Find(ref rules.Ref) *rules.Object {
	for _, guarded := range c.guarded {
		if guarded.Ref == ref {
			return guarded
		}
	}
	return nil
}

// HasFacts reports whether there was any Node, a worker too, or cluster-info.
func (c *Contents) HasFacts() bool { return len(c.nodes) > 0 || c.clusterInfo != nil }

// HasClusterInfo reports whether there was cluster-info.
func (c *Contents) HasClusterInfo() bool { return c.clusterInfo != nil }

// AddFactsTo hands over the Nodes and cluster-info.
func (c *Contents) AddFactsTo(assembler *facts.Assembler) {
	for _, node := range c.nodes {
		assembler.AddNode(node)
	}
	if c.clusterInfo != nil {
		assembler.AddClusterInfo(c.clusterInfo.CreationTimestamp)
	}
}

func (c *Contents) add(o object) error {
	c.titles.add(o)
	switch {
	case o.isGuarded(rules.KindSecret):
		secret, err := o.asSecret()
		if err != nil {
			return err
		}
		return c.addGuarded(rules.FromSecret(secret))
	case o.isGuarded(rules.KindConfigMap), o.kubeadmKind() == kubeadmconfig.Key:
		configMap, err := o.asConfigMap()
		if err != nil {
			return err
		}
		c.KubeadmConfig = configMap
		return c.addGuarded(rules.FromConfigMap(configMap))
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

var errTwice = errors.New("it comes twice, so it is unclear which to judge")

func (c *Contents) addGuarded(guarded *rules.Object) error {
	if c.Find(guarded.Ref) != nil {
		return errTwice
	}
	c.guarded = append(c.guarded, guarded)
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

// titles name a file's objects, for the error that none of them is the one that was wanted.
type titles []string

func (t *titles) add(o object) {
	switch {
	case o.GetKind() != "":
		*t = append(*t, o.title())
	case o.has("apiVersion"):
		*t = append(*t, withoutKind)
	}
}

// withoutKind is the title of an object that has an apiVersion and no kind. kubectl prints the kind after the data.
const withoutKind = ""

func (t titles) lack(wanted string) error {
	switch {
	case len(t) == 0:
		return fmt.Errorf("it holds no %s", wanted)
	case slices.Contains(t, withoutKind):
		return fmt.Errorf("it holds no %s, and an object in it has no kind; is it truncated?", wanted)
	}
	return fmt.Errorf("it holds no %s, only %s", wanted, text.List(t))
}
