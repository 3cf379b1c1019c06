package cluster

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// write is one that an upgrade makes.
type write struct {
	// object and node are as in a facts.Refusal.
	object, node string
	request      func() *rest.Request
	// byKubelet is true if the node's kubelet makes it, and not kubeadm.
	byKubelet bool
}

// tryWrites sends an upgrade's writes as dry runs, which pass through admission and store nothing.
func (s *surveyor) tryWrites(ctx context.Context, known facts.Facts) {
	writes := slices.Concat(s.configMapWrites(), s.nodeWrites(known), s.mirrorWrites())
	refusals := make([]facts.Refusal, len(writes))
	var tries []func(context.Context)
	for i, w := range writes {
		tries = append(tries, func(ctx context.Context) { refusals[i] = s.try(ctx, w) })
	}
	s.together(ctx, tries...)
	s.running.Refusals = slices.DeleteFunc(refusals, func(refusal facts.Refusal) bool { return refusal.By == "" })
}

// configMapWrites does as kubeadm does, which always tries to create an object first.
func (s *surveyor) configMapWrites() (writes []write) {
	add := func(updated *corev1.ConfigMap) {
		object := "ConfigMap " + updated.Name
		// Each request encodes its own copy, because encoding sets the kind.
		create := func() *rest.Request { return s.inKubeSystem(http.MethodPost, "configmaps").Body(bare(updated)) }
		update := func() *rest.Request {
			return s.inKubeSystem(http.MethodPut, "configmaps").Name(updated.Name).Body(updated.DeepCopy())
		}
		writes = append(writes, write{object: object, request: create}, write{object: object, request: update})
	}
	// config-removed says that it is immutable.
	if stored := s.found.KubeadmConfig; !ptr.Deref(stored.Immutable, false) && stored.Data != nil {
		edited := stored.DeepCopy()
		// Every upgrade changes the text, and a policy may look only at changes.
		edited.ResourceVersion = ""
		edited.Data[kubeadmconfig.Key] += "\n# a dry run by certlatch\n"
		add(edited)
	}
	if s.kubeletConfig != nil {
		add(bare(s.kubeletConfig))
	}
	return writes
}

// bare returns a ConfigMap with nothing but its name and data, as kubeadm makes it.
func bare(configMap *corev1.ConfigMap) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMap.Name, Namespace: configMap.Namespace}, Data: configMap.Data}
}

func (s *surveyor) nodeWrites(known facts.Facts) (writes []write) {
	for _, server := range known.ControlPlane() {
		writes = append(writes, write{object: "a Node", node: server.Name, request: func() *rest.Request {
			return s.Core.RESTClient().Patch(types.StrategicMergePatchType).Resource("nodes").Name(server.Name).Body([]byte("{}"))
		}})
	}
	return writes
}

func (s *surveyor) mirrorWrites() (writes []write) {
	for _, mirror := range s.mirrors {
		pod := &corev1.Pod{Spec: mirror.Spec, ObjectMeta: metav1.ObjectMeta{
			Name: mirror.Name, Namespace: mirror.Namespace, Labels: mirror.Labels, Annotations: mirror.Annotations, OwnerReferences: mirror.OwnerReferences,
		}}
		create := func() *rest.Request { return s.inKubeSystem(http.MethodPost, "pods").Body(pod) }
		writes = append(writes, write{object: "a mirror pod", node: mirror.Spec.NodeName, request: create, byKubelet: true})
	}
	return writes
}

func (s *surveyor) inKubeSystem(method, resource string) *rest.Request {
	return s.Core.RESTClient().Verb(method).Namespace(metav1.NamespaceSystem).Resource(resource)
}

// try returns a zero Refusal unless admission is known to refuse the write to whoever makes it in an upgrade.
func (s *surveyor) try(ctx context.Context, w write) facts.Refusal {
	var err error
	if w.byKubelet {
		err = sendDryRun(ctx, w.request(), "kubelet", "system:node:"+w.node, "system:nodes")
	} else {
		err = s.sendAsKubeadm(ctx, w)
	}
	switch by := refuser(err); {
	case err == nil:
	case by != "":
		return facts.Refusal{Object: w.object, Node: w.node, By: by, Message: err.Error()}
	case strings.Contains(err.Error(), "does not support dry run"):
		s.miss(facts.DryRuns, "a webhook takes no dry runs")
	case strings.Contains(err.Error(), "cannot impersonate"):
		s.miss(facts.DryRuns, "this user may not impersonate")
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err):
		s.miss(facts.DryRuns, whyNot(err))
	default:
		s.noteEvidence(facts.DryRuns, err)
	}
	return facts.Refusal{}
}

// sendAsKubeadm tries a refused write again as the user of admin.conf, whom a policy may exempt.
func (s *surveyor) sendAsKubeadm(ctx context.Context, w write) error {
	err := sendDryRun(ctx, w.request(), rules.KubeadmManager, "")
	if refuser(err) == "" {
		return err
	}
	group := facts.AdminBinding.Subject
	if s.found.Find(rules.KubeadmConfig).Minor() < facts.AdminBinding.Since {
		group = "system:masters"
	}
	asAdmin := sendDryRun(ctx, w.request(), rules.KubeadmManager, "kubernetes-admin", group)
	// A webhook that cannot be called fails for everyone.
	if asAdmin != nil && refuser(asAdmin) == "" && strings.Contains(err.Error(), "failed calling webhook") {
		return err
	}
	return asAdmin
}

// sendDryRun impersonates a user unless that is empty. An object that already exists has passed admission.
func sendDryRun(ctx context.Context, request *rest.Request, manager, user string, groups ...string) error {
	request.Param("dryRun", metav1.DryRunAll).Param("fieldManager", manager)
	if user != "" {
		request.SetHeader("Impersonate-User", user).SetHeader("Impersonate-Group", groups...)
	}
	if err := request.Do(ctx).Error(); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// The API server's words for each kind of refusal by admission.
var refusers = []struct {
	kind    string
	pattern *regexp.Regexp
}{
	{"webhook", regexp.MustCompile(`admission webhook "([^"]+)" denied`)},
	{"webhook", regexp.MustCompile(`failed calling webhook "([^"]+)"`)},
	{"ValidatingAdmissionPolicy", regexp.MustCompile(`ValidatingAdmissionPolicy '([^']+)'`)},
	{"Pod Security level", regexp.MustCompile(`violates PodSecurity "([^"]+)"`)},
	{"immutable ConfigMap", regexp.MustCompile(`ConfigMap "([^"]+)" is invalid: .*field is immutable`)},
}

// refuser names the webhook or policy behind an error, or is empty.
func refuser(err error) string {
	for _, known := range refusers {
		if match := known.pattern.FindStringSubmatch(fmt.Sprint(err)); match != nil {
			return known.kind + " " + match[1]
		}
	}
	return ""
}
