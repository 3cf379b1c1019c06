package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Survey is one reading of a live cluster.
type Survey struct {
	rules.ClusterState
	// KubeadmConfig is that ConfigMap as it is stored, and Secrets the serving Secrets without their data.
	KubeadmConfig *corev1.ConfigMap
	Secrets       []*metav1.ObjectMeta
	Installation  Installation
	// Forbidden names what the user may not read.
	Forbidden []string
}

// Nodes is the entry in Forbidden without which nothing is known of the servers.
const Nodes = "Nodes"

// Survey reads the cluster. What is forbidden is noted; any other failure is an error.
func (c *Client) Survey(ctx context.Context) (*Survey, error) {
	s := &surveyor{Client: c}
	for _, read := range []func(context.Context){s.readFacts, s.readObjects, s.readAPIServers, s.readInstallation} {
		if read(ctx); s.err != nil {
			return nil, fmt.Errorf("cannot read the cluster at %s: %w", c.Host, s.err)
		}
	}
	return &s.found, nil
}

// Facts returns what the user may read of the servers, from the API server's cache. It has no error, because it only helps.
func (c *Client) Facts(ctx context.Context) facts.Facts {
	s := &surveyor{Client: c, listVersion: "0"}
	s.readFacts(ctx)
	return s.found.Facts
}

type surveyor struct {
	*Client
	listVersion string
	found       Survey
	err         error
}

// got reports whether a read gave an object, and notes why not.
func (s *surveyor) got(what string, err error) bool {
	switch {
	case apierrors.IsForbidden(err):
		s.found.Forbidden = append(s.found.Forbidden, what)
	case err != nil && !apierrors.IsNotFound(err) && s.err == nil:
		s.err = err
	}
	return err == nil
}

func (s *surveyor) readFacts(ctx context.Context) {
	var assembler facts.Assembler
	for _, label := range facts.RoleLabels() {
		nodes, err := s.Core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: label, ResourceVersion: s.listVersion})
		if !s.got(Nodes, err) {
			return
		}
		for i := range nodes.Items {
			assembler.AddNode(&nodes.Items[i])
		}
	}
	info, err := s.Core.ConfigMaps(metav1.NamespacePublic).Get(ctx, facts.ClusterInfo, metav1.GetOptions{})
	if s.got("ConfigMap "+facts.ClusterInfo, err) {
		assembler.AddClusterInfo(info.CreationTimestamp)
		assembler.AddDiscovery(facts.DiscoveryOf(info))
	} else {
		assembler.Miss(facts.DiscoveryInfo, strings.ToLower(string(apierrors.ReasonForError(err))))
	}
	s.found.Facts = assembler.Facts()
}

// readAPIServers finds out when each was started, if any node reports keys to compare that with.
func (s *surveyor) readAPIServers(ctx context.Context) {
	if !slices.ContainsFunc(s.found.Facts.ControlPlane(), func(node facts.Server) bool { return node.Report != nil && node.Report.Keys != nil }) {
		return
	}
	pods, err := s.Core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "component=" + kubeadmconfig.APIServer})
	if !s.got("the API servers' Pods", err) {
		return
	}
	s.found.APIServersStarted = map[string]time.Time{}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			if container.Name == kubeadmconfig.APIServer && container.State.Running != nil {
				s.found.APIServersStarted[pod.Spec.NodeName] = container.State.Running.StartedAt.Time
			}
		}
	}
}

func (s *surveyor) readObjects(ctx context.Context) {
	for _, ref := range rules.Guarded() {
		what := ref.Kind + " " + ref.Name
		if ref.Kind == rules.KindSecret {
			secret, err := s.Core.Secrets(metav1.NamespaceSystem).Get(ctx, ref.Name, metav1.GetOptions{})
			if s.got(what, err) {
				s.found.Objects = append(s.found.Objects, rules.FromSecret(secret))
				s.found.Secrets = append(s.found.Secrets, secret.ObjectMeta.DeepCopy())
			}
			continue
		}
		configMap, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, ref.Name, metav1.GetOptions{})
		s.found.LacksKubeadmConfig = apierrors.IsNotFound(err)
		if s.got(what, err) {
			s.found.Objects = append(s.found.Objects, rules.FromConfigMap(configMap))
			s.found.KubeadmConfig = configMap
		}
	}
}
