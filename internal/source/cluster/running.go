package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// readRunning adds to a cluster's Nodes and guarded objects what else the API and the servers show.
func (s *surveyor) readRunning(ctx context.Context, state rules.ClusterState, depth Depth) facts.Running {
	if server, err := url.Parse(s.Host); err == nil {
		s.running.Reached = net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443"))
	}
	// A managed cluster shows no server, and is left in peace.
	if len(state.Objects) == 0 && len(state.Facts.Servers()) == 0 {
		return s.running
	}
	reads := []func(context.Context){func(ctx context.Context) {
		if s.readMirrors(ctx, state.Facts); depth.AskServers {
			s.askServers(ctx, state)
		}
	}}
	if state.Find(rules.KubeadmConfig) != nil {
		reads = append(reads, s.readKubeadmObjects, s.readKubeProxy, s.readLease)
	}
	if slices.ContainsFunc(state.Facts.Servers(), facts.Server.IsK3sOrRKE2) {
		reads = append(reads, s.readK3s)
	}
	if depth.Kubelets {
		reads = append(reads, s.readKubelets)
	}
	together(ctx, reads...)
	return s.running
}

// readMirrors also finds the servers that have lost their label.
func (s *surveyor) readMirrors(ctx context.Context, known facts.Facts) {
	pods, err := s.Core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane", ResourceVersion: s.listVersion})
	if !s.gotEvidence(facts.Pods, err) {
		return
	}
	s.running.Pods = map[string]map[string]facts.Pod{}
	for i, pod := range pods.Items {
		name, component := pod.Spec.NodeName, pod.Labels["component"]
		// A backup that was given another name is another pod.
		if _, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; !isMirror || kubeadmconfig.Sections[component] == "" || pod.Name != component+"-"+name {
			continue
		}
		if s.running.Pods[name] == nil {
			s.running.Pods[name] = map[string]facts.Pod{}
		}
		s.running.Pods[name][component] = facts.PodOf(&pods.Items[i], component)
		if component != kubeadmconfig.APIServer || known.Server(name).Name != "" || s.missed(facts.Nodes) {
			continue
		}
		if node, err := s.Core.Nodes().Get(ctx, name, metav1.GetOptions{}); s.gotEvidence(facts.Nodes, err) {
			server, _ := facts.ServerOf(node)
			s.running.Unlabelled = append(s.running.Unlabelled, server)
		}
	}
}

func (s *surveyor) missed(evidence facts.Evidence) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running.Missed[evidence] != ""
}

func (s *surveyor) readKubeadmObjects(ctx context.Context) {
	for _, need := range facts.KubeadmNeeds {
		prefix := "/apis/rbac.authorization.k8s.io/v1"
		if need == facts.KubeletConfig {
			prefix = "/api/v1"
		}
		object, err := s.Core.RESTClient().Get().AbsPath(prefix).NamespaceIfScoped(need.Namespace, need.Namespace != "").Resource(need.Resource).Name(need.Name).Do(ctx).Get()
		if !s.gotEvidence(facts.KubeadmRBAC, err) && !apierrors.IsNotFound(err) {
			continue
		}
		// Any of these groups includes the one that kubeadm names.
		grants := func(subject rbacv1.Subject) bool {
			return subject.Name == need.Group || subject.Name == "system:bootstrappers" && strings.HasPrefix(need.Group, subject.Name) ||
				subject.Name == "system:unauthenticated" && need.Group == "system:anonymous"
		}
		isThere := err == nil
		switch object := object.(type) {
		case *corev1.ConfigMap:
			s.running.Kubeadm.AddKubeletConfig(object)
		case *rbacv1.RoleBinding:
			isThere = slices.ContainsFunc(object.Subjects, grants)
		case *rbacv1.ClusterRoleBinding:
			isThere = slices.ContainsFunc(object.Subjects, grants)
		}
		if !isThere {
			s.running.Kubeadm.Missing = append(s.running.Kubeadm.Missing, need)
		}
	}
}

func (s *surveyor) readKubeProxy(ctx context.Context) {
	if proxy, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{}); s.gotEvidence(facts.KubeadmRBAC, err) {
		s.running.Kubeadm.ProxyServer = facts.DiscoveryOf(&corev1.ConfigMap{Data: map[string]string{"kubeconfig": proxy.Data["kubeconfig.conf"]}}).Server
	}
}

func (s *surveyor) readK3s(ctx context.Context) {
	events, err := s.Core.Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "reason=CertificateExpirationWarning,involvedObject.kind=Node"})
	if s.gotEvidence(facts.Events, err) {
		for _, event := range events.Items {
			s.running.Expiring = append(s.running.Expiring, event.InvolvedObject.Name)
		}
	}
	if root, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{}); s.gotEvidence(facts.RootCA, err) {
		s.running.RootCAs, _ = certutil.ParseCertsPEM([]byte(root.Data["ca.crt"]))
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
	column := slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Name == "Version" })
	if !s.gotEvidence(facts.Nodes, err) || column < 0 {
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
	renewed := func() time.Time {
		var lease coordinationv1.Lease
		err := s.Core.RESTClient().Get().AbsPath("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases", kubeadmconfig.ControllerManager).Do(ctx).Into(&lease)
		if !s.gotEvidence(facts.KubeadmRBAC, err) || lease.Spec.RenewTime == nil {
			return time.Time{}
		}
		return lease.Spec.RenewTime.Time
	}
	// It is renewed every two seconds, so a second look rules out that this machine's clock is ahead.
	if last := renewed(); !last.IsZero() && time.Since(last) > 20*time.Second {
		if time.Sleep(3 * time.Second); renewed().Equal(last) {
			s.running.StalledSince = last
		}
	}
}
