package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

func (s *surveyor) readRoles(ctx context.Context) {
	isMissing := make([]bool, len(facts.KubeadmRoles))
	var reads []func(context.Context)
	for i, role := range facts.KubeadmRoles {
		reads = append(reads, func(ctx context.Context) { isMissing[i] = s.lacks(ctx, role) })
	}
	s.together(ctx, reads...)
	for i, role := range facts.KubeadmRoles {
		if isMissing[i] {
			s.running.Kubeadm.Missing = append(s.running.Kubeadm.Missing, role)
		}
	}
}

// lacks is true only if a role is known to be absent, or a binding not to name its subject.
func (s *surveyor) lacks(ctx context.Context, role facts.Role) bool {
	object, err := s.Core.RESTClient().Get().AbsPath("/apis/rbac.authorization.k8s.io/v1").
		NamespaceIfScoped(role.Namespace, role.Namespace != "").Resource(role.Resource).Name(role.Name).Do(ctx).Get()
	if !s.noteEvidence(facts.KubeadmRBAC, err) {
		return apierrors.IsNotFound(err)
	}
	// Each of these groups includes the one that kubeadm names.
	grants := func(subject rbacv1.Subject) bool {
		return subject.Name == role.Subject ||
			subject.Name == "system:bootstrappers" && strings.HasPrefix(role.Subject, subject.Name) ||
			subject.Name == "system:unauthenticated" && role.Subject == "system:anonymous"
	}
	switch binding := object.(type) {
	case *rbacv1.RoleBinding:
		return !slices.ContainsFunc(binding.Subjects, grants)
	case *rbacv1.ClusterRoleBinding:
		return !slices.ContainsFunc(binding.Subjects, grants)
	}
	return false
}

func (s *surveyor) readKubeletConfig(ctx context.Context) {
	configMap, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kubelet-config", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.running.Kubeadm.LacksKubeletConfig = true
		s.miss(facts.KubeletSettings, facts.Absent)
	}
	if !s.noteEvidence(facts.KubeletSettings, err) {
		return
	}
	s.kubeletConfig = configMap
	s.running.Kubeadm.Kubelet, err = facts.ReadKubeletConfig(configMap.Data["kubelet"])
	if errors.Is(err, facts.ErrTooLarge) {
		s.miss(facts.KubeletSettings, err.Error())
	} else if err != nil {
		s.running.Kubeadm.KubeletFault = err.Error()
	}
}

func (s *surveyor) readKubeProxy(ctx context.Context) {
	proxy, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
	if s.noteEvidence(facts.ProxyConfig, err) {
		asClusterInfo := &corev1.ConfigMap{Data: map[string]string{"kubeconfig": proxy.Data["kubeconfig.conf"]}}
		s.running.Kubeadm.ProxyServer = facts.DiscoveryOf(asClusterInfo).Server
	}
}
