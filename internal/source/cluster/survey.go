package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	// Forbidden names what the user may not read. AdminRefused is true if that user is the one in kubeadm's admin.conf.
	Forbidden    []string
	AdminRefused bool
}

// Depth says how far a survey looks.
type Depth struct {
	// AskServers connects to each API server at its own address. Kubelets also reads the workers' versions.
	AskServers, Kubelets bool
}

// Survey reads the cluster. What is forbidden is noted; any other failure is an error.
func (c *Client) Survey(ctx context.Context, depth Depth) (*Survey, error) {
	s := &surveyor{Client: c}
	together(ctx, s.readFacts, s.readObjects, s.readInstallation)
	if s.found.AdminRefused && s.err == nil && s.Core.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
		s.err = errors.New("the API server is not ready, and refuses everyone until it has read the roles; try again")
	}
	if s.err == nil {
		s.found.Facts = s.assembler.Facts()
		s.assembler.AddRunning(s.readRunning(ctx, s.found.ClusterState, depth))
	}
	if s.err != nil {
		return nil, fmt.Errorf("cannot read the cluster at %s: %w", c.Host, s.err)
	}
	s.found.Facts = s.assembler.Facts()
	slices.Sort(s.found.Forbidden)
	s.found.Forbidden = slices.Compact(s.found.Forbidden)
	return &s.found, nil
}

// Facts returns what the user may read of the servers, from the API server's cache. What failed is noted in them.
func (c *Client) Facts(ctx context.Context) facts.Facts {
	s := &surveyor{Client: c, listVersion: "0"}
	s.readFacts(ctx)
	s.readMirrors(ctx, s.assembler.Facts())
	s.assembler.AddRunning(s.running)
	return s.assembler.Facts()
}

// surveyor makes its reads at the same time. Each fills fields of its own, and mu guards those that they share.
type surveyor struct {
	*Client
	listVersion string
	assembler   facts.Assembler

	mu      sync.Mutex
	found   Survey
	running facts.Running
	err     error
}

func together(ctx context.Context, reads ...func(context.Context)) {
	var group sync.WaitGroup
	for _, read := range reads {
		group.Go(func() { read(ctx) })
	}
	group.Wait()
}

// got reports whether a read gave an object, and notes why not.
func (s *surveyor) got(what string, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case apierrors.IsForbidden(err):
		s.found.Forbidden = append(s.found.Forbidden, what)
		s.found.AdminRefused = strings.Contains(err.Error(), `User "kubernetes-admin"`)
	case err != nil && !apierrors.IsNotFound(err) && s.err == nil:
		s.err = err
	}
	return err == nil
}

// gotEvidence is got for what a rule needs.
func (s *surveyor) gotEvidence(evidence facts.Evidence, err error) bool {
	if s.got(string(evidence), err) || apierrors.IsNotFound(err) {
		return err == nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running.Missed == nil {
		s.running.Missed = map[facts.Evidence]string{}
	}
	s.running.Missed[evidence] = cmp.Or(strings.ToLower(string(apierrors.ReasonForError(err))), "no answer")
	return false
}

func (s *surveyor) readFacts(ctx context.Context) {
	lists := make([]*corev1.NodeList, len(facts.RoleLabels()))
	var reads []func(context.Context)
	for i, label := range facts.RoleLabels() {
		reads = append(reads, func(ctx context.Context) {
			if nodes, err := s.Core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: label, ResourceVersion: s.listVersion}); s.gotEvidence(facts.Nodes, err) {
				lists[i] = nodes
			}
		})
	}
	together(ctx, reads...)
	// Half of the control plane would be worse evidence than none.
	if !slices.Contains(lists, nil) {
		for _, list := range lists {
			for i := range list.Items {
				s.assembler.AddNode(&list.Items[i])
			}
		}
	}
	info, err := s.Core.ConfigMaps(metav1.NamespacePublic).Get(ctx, facts.ClusterInfo, metav1.GetOptions{})
	if s.gotEvidence(facts.DiscoveryInfo, err) {
		s.assembler.AddClusterInfo(info.CreationTimestamp)
		s.assembler.AddDiscovery(facts.DiscoveryOf(info))
	} else if apierrors.IsNotFound(err) {
		s.assembler.Miss(facts.DiscoveryInfo, facts.Absent)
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
