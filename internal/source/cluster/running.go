package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// readRunning adds to a cluster's Nodes and guarded objects what else the API and the servers show.
func (s *surveyor) readRunning(ctx context.Context, state rules.ClusterState) facts.Running {
	// A managed cluster shows no server, and is left in peace.
	if len(state.Objects) == 0 && len(state.Facts.Servers()) == 0 {
		return s.running
	}
	isKubeadms, isK3s := state.Find(rules.KubeadmConfig) != nil, state.Facts.HasK3sOrRKE2()
	var listed *discoveryv1.EndpointSlice
	reads := []func(context.Context){func(ctx context.Context) { s.readMirrors(ctx, state.Facts) }}
	var followUps []func(context.Context)
	if s.depth.AskServers {
		reads = append(reads, func(ctx context.Context) { listed = s.readAddresses(ctx) })
		followUps = append(followUps, func(ctx context.Context) { s.askServers(ctx, state, listed) })
	}
	if isKubeadms {
		reads = append(reads, s.readRoles, s.readKubeletConfig, s.readKubeProxy, s.readService)
	}
	if isKubeadms || isK3s {
		reads = append(reads, s.readLease)
	}
	if isK3s {
		reads = append(reads, s.readExpiryEvents, s.readRootCA)
	}
	if s.depth.Upgrade {
		reads = append(reads, s.readKubelets)
	}
	if s.depth.Upgrade && slices.ContainsFunc(state.Facts.Servers(), embedsEtcd) {
		reads = append(reads, s.readStorageSize)
	}
	if s.depth.Upgrade && isKubeadms {
		followUps = append(followUps, func(ctx context.Context) { s.tryWrites(ctx, state.Facts) })
	}
	s.together(ctx, reads...)
	s.together(ctx, followUps...)
	return s.running
}

func embedsEtcd(server facts.Server) bool { return server.IsK3sOrRKE2() && server.HasEtcdRole }

// A kubelet that restarts takes up to 7 s to make its mirror pods again.
const mirrorsReturnWithin = 10 * time.Second

// readMirrors also finds the servers that have lost their label.
func (s *surveyor) readMirrors(ctx context.Context, known facts.Facts) {
	giveUp := time.Now().Add(mirrorsReturnWithin)
	for s.listMirrors(ctx) && s.depth.Upgrade && s.lacksAMirror(known) && time.Now().Before(giveUp) {
		if !pause(ctx, time.Second) {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.running.Pods)) {
		if !s.running.Pods[name][kubeadmconfig.APIServer].Exists() || known.Server(name).Name != "" || s.missed(facts.Nodes) {
			continue
		}
		node, err := s.Core.Nodes().Get(ctx, name, metav1.GetOptions{})
		if s.noteEvidence(facts.Nodes, err) {
			server, _ := facts.ServerOf(node)
			s.running.Unlabelled = append(s.running.Unlabelled, server)
		}
	}
}

func (s *surveyor) listMirrors(ctx context.Context) (isListed bool) {
	s.running.Pods, s.mirrors = nil, nil
	pods, err := s.Core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane", ResourceVersion: s.listVersion})
	if !s.noteEvidence(facts.Pods, err) {
		return false
	}
	s.running.Pods = map[string]map[string]facts.Pod{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		node, component := pod.Spec.NodeName, pod.Labels["component"]
		_, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
		// A backup that was given another name is another pod.
		if !isMirror || kubeadmconfig.Sections[component] == "" || pod.Name != component+"-"+node {
			continue
		}
		if s.running.Pods[node] == nil {
			s.running.Pods[node] = map[string]facts.Pod{}
		}
		s.running.Pods[node][component] = facts.PodOf(pod, component)
		s.mirrors = append(s.mirrors, pod)
	}
	return true
}

// lacksAMirror reports whether one of kubeadm's servers is ready, and shows fewer pods than it should.
func (s *surveyor) lacksAMirror(known facts.Facts) bool {
	expected := 0
	for _, pods := range s.running.Pods {
		if pods[kubeadmconfig.APIServer].Address != "" {
			expected = max(expected, len(pods), 3)
		}
	}
	return slices.ContainsFunc(known.ControlPlane(), func(server facts.Server) bool {
		return !server.NotReady && len(s.running.Pods[server.Name]) < expected
	})
}

// pause waits, unless that would leave no time for another request.
func pause(ctx context.Context, length time.Duration) (didWait bool) {
	if deadline, has := ctx.Deadline(); has && time.Until(deadline) < length+time.Second {
		return false
	}
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *surveyor) readService(ctx context.Context) {
	service, err := s.Core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if s.noteEvidence(facts.Service, err) {
		s.running.ServiceAddress = service.Spec.ClusterIP
	}
}

// readKubelets asks for kubectl's table, which is a hundredth of the Nodes' size.
func (s *surveyor) readKubelets(ctx context.Context) {
	var table metav1.Table
	data, err := s.Core.RESTClient().Get().Resource("nodes").Param("includeObject", string(metav1.IncludeNone)).Param("resourceVersion", "0").
		SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(data, &table)
	}
	if !s.noteEvidence(facts.KubeletVersions, err) {
		return
	}
	column := slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Name == "Version" })
	if column < 0 {
		s.miss(facts.KubeletVersions, "the API server gave no table")
		return
	}
	s.running.Kubelets = map[uint][]string{}
	for _, row := range table.Rows {
		if minor, isKnown := kubeadmconfig.Minor(fmt.Sprint(row.Cells[column])); isKnown {
			s.running.Kubelets[minor] = append(s.running.Kubelets[minor], fmt.Sprint(row.Cells[0]))
		}
	}
}

// readLease finds a cluster that stores nothing any more, in which every status stays as it was.
func (s *surveyor) readLease(ctx context.Context) {
	renewed, duration := s.getLease(ctx)
	// When the holder goes, another takes over only after the Lease has run out.
	if renewed.IsZero() || time.Since(renewed) < 2*duration {
		return
	}
	// This machine's clock may be ahead. A holder renews several times within the duration, so watch for a part of that.
	for giveUp := time.Now().Add(duration / 3); time.Now().Before(giveUp) && pause(ctx, time.Second); {
		if again, _ := s.getLease(ctx); !again.Equal(renewed) {
			return
		}
	}
	s.running.StalledSince = renewed
}

func (s *surveyor) getLease(ctx context.Context) (renewed time.Time, duration time.Duration) {
	const defaultSeconds = 15
	var lease coordinationv1.Lease
	err := s.Core.RESTClient().Get().AbsPath("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases", kubeadmconfig.ControllerManager).Do(ctx).Into(&lease)
	if !s.noteEvidence(facts.Lease, err) || lease.Spec.RenewTime == nil {
		return time.Time{}, 0
	}
	return lease.Spec.RenewTime.Time, time.Duration(max(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0), defaultSeconds)) * time.Second
}
