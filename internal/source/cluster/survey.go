package cluster

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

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
	// Failure is about the first read that failed for another reason, or nil.
	Failure error
}

// Depth says how far a survey looks.
type Depth struct {
	// AskServers connects to each API server at its own address.
	AskServers bool
	// Upgrade also reads the workers' versions, and sends the upgrade's writes as dry runs.
	Upgrade bool
	// Timeout bounds each of a survey's three rounds of requests, so that one that hangs hides no other.
	Timeout time.Duration
}

// Survey reads the cluster. A read that fails is noted in it. It is an error only if none gets an answer.
func (c *Client) Survey(ctx context.Context, depth Depth) (*Survey, error) {
	s := &surveyor{Client: c, depth: depth}
	s.together(ctx, s.readNodes, s.readClusterInfo, s.readObjects, s.readInstallation)
	if !s.wasAnswered {
		return nil, c.cannotRead(s.err)
	}
	if s.found.AdminRefused && !s.isReady(ctx) {
		return nil, c.cannotRead(errors.New("the API server is not ready, and refuses everyone until it has read the roles; try again"))
	}
	s.found.Facts = s.assembler.Facts()
	s.assembler.AddRunning(s.readRunning(ctx, s.found.ClusterState))

	s.found.Facts = s.assembler.Facts()
	s.found.Forbidden = slices.Compact(slices.Sorted(slices.Values(s.found.Forbidden)))
	if s.err != nil {
		s.found.Failure, s.found.HasFailedRead = c.cannotRead(s.err), true
	}
	return &s.found, nil
}

func (s *surveyor) isReady(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, s.depth.Timeout)
	defer cancel()
	return s.Core.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
}

func (c *Client) cannotRead(err error) error {
	err = fmt.Errorf("cannot read the cluster at %s: %w", c.Host, err)
	if _, lacksSAN := errors.AsType[x509.HostnameError](err); lacksSAN {
		return fmt.Errorf("%w; if that is a load balancer, its address is missing from --tls-san on k3s and RKE2, "+
			"or from apiServer.certSANs with kubeadm; see certlatch rules node-cert-lacks-name", err)
	}
	return err
}

// Facts returns what the user may read of the servers, from the API server's cache. What failed is noted in them.
func (c *Client) Facts(ctx context.Context, timeout time.Duration) facts.Facts {
	s := &surveyor{Client: c, listVersion: "0", depth: Depth{Timeout: timeout}}
	s.together(ctx, s.readNodes, s.readClusterInfo, s.readService)
	known := s.assembler.Facts()
	s.together(ctx, func(ctx context.Context) { s.readMirrors(ctx, known) })
	s.assembler.AddRunning(s.running)
	return s.assembler.Facts()
}

// surveyor makes its reads at the same time. Each fills fields of its own, and mu guards those that they share.
type surveyor struct {
	*Client
	depth       Depth
	listVersion string
	// mirrors and kubeletConfig are kept whole, for the dry runs.
	mirrors       []*corev1.Pod
	kubeletConfig *corev1.ConfigMap

	mu          sync.Mutex
	assembler   facts.Assembler
	found       Survey
	running     facts.Running
	err         error
	wasAnswered bool
}

// together makes one round of reads, under one timeout.
func (s *surveyor) together(ctx context.Context, reads ...func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, s.depth.Timeout)
	defer cancel()
	var group sync.WaitGroup
	for _, read := range reads {
		group.Go(func() { read(ctx) })
	}
	group.Wait()
}

// noteRead records a read that was refused or that failed. It returns true if the read gave an object.
// An object that does not exist is no failure.
func (s *surveyor) noteRead(what string, err error) (isFound bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil || apierrors.IsNotFound(err):
		s.wasAnswered = true
	case apierrors.IsForbidden(err):
		s.wasAnswered = true
		s.found.Forbidden = append(s.found.Forbidden, what)
		s.found.AdminRefused = s.found.AdminRefused || strings.Contains(err.Error(), `User "kubernetes-admin"`)
	case s.err == nil:
		s.err = err
	}
	return err == nil
}

// noteEvidence calls noteRead. If the read was refused or failed, it also tells the rules that they lack this evidence.
func (s *surveyor) noteEvidence(evidence facts.Evidence, err error) (isFound bool) {
	isFound = s.noteRead(string(evidence), err)
	if !isFound && !apierrors.IsNotFound(err) {
		s.miss(evidence, whyNot(err))
	}
	return isFound
}

// whyNot says in a few words why a request failed.
func whyNot(err error) string {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsForbidden(err):
		return facts.Forbidden
	case isStatus:
		return fmt.Sprint("HTTP ", status.Status().Code)
	}
	return "no answer"
}

func (s *surveyor) miss(evidence facts.Evidence, why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running.Missed == nil {
		s.running.Missed = map[facts.Evidence]string{}
	}
	s.running.Missed[evidence] = why
}

func (s *surveyor) missed(evidence facts.Evidence) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running.Missed[evidence] != ""
}

func (s *surveyor) readNodes(ctx context.Context) {
	lists := make([]*corev1.NodeList, len(facts.RoleLabels()))
	var reads []func(context.Context)
	for i, label := range facts.RoleLabels() {
		reads = append(reads, func(ctx context.Context) {
			nodes, err := s.Core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: label, ResourceVersion: s.listVersion})
			if s.noteEvidence(facts.Nodes, err) {
				lists[i] = nodes
			}
		})
	}
	s.together(ctx, reads...)
	// Half of the control plane would be worse evidence than none.
	if slices.Contains(lists, nil) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, list := range lists {
		for i := range list.Items {
			s.assembler.AddNode(&list.Items[i])
		}
	}
}

func (s *surveyor) readClusterInfo(ctx context.Context) {
	info, err := s.Core.ConfigMaps(metav1.NamespacePublic).Get(ctx, facts.ClusterInfo, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.miss(facts.DiscoveryInfo, facts.Absent)
	}
	if s.noteEvidence(facts.DiscoveryInfo, err) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.assembler.AddClusterInfo(info.CreationTimestamp)
		s.assembler.AddDiscovery(facts.DiscoveryOf(info))
	}
}

func (s *surveyor) readObjects(ctx context.Context) {
	objects, secrets := make([]*rules.Object, len(rules.Guarded())), make([]*metav1.ObjectMeta, len(rules.Guarded()))
	var reads []func(context.Context)
	for i, ref := range rules.Guarded() {
		reads = append(reads, func(ctx context.Context) {
			if ref.Kind == rules.KindSecret {
				objects[i], secrets[i] = s.readSecret(ctx, ref.Name)
			} else {
				objects[i] = s.readKubeadmConfig(ctx)
			}
		})
	}
	s.together(ctx, reads...)
	s.found.Objects = slices.DeleteFunc(objects, func(object *rules.Object) bool { return object == nil })
	s.found.Secrets = slices.DeleteFunc(secrets, func(secret *metav1.ObjectMeta) bool { return secret == nil })
}

func (s *surveyor) readKubeadmConfig(ctx context.Context) *rules.Object {
	configMap, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, rules.KubeadmConfig, metav1.GetOptions{})
	s.found.LacksKubeadmConfig = apierrors.IsNotFound(err)
	if !s.noteEvidence(facts.StoredConfig, err) {
		return nil
	}
	s.found.KubeadmConfig = configMap
	return rules.FromConfigMap(configMap)
}

func (s *surveyor) readSecret(ctx context.Context, name string) (*rules.Object, *metav1.ObjectMeta) {
	secret, err := s.Core.Secrets(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
	if s.noteRead("Secret "+name, err) {
		return rules.FromSecret(secret), secret.ObjectMeta.DeepCopy()
	}
	if !apierrors.IsNotFound(err) {
		s.miss(facts.ServingSecret, whyNot(err))
	}
	return nil, nil
}
