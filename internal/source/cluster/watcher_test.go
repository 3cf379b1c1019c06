package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/model/configedit"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/test/fixture"
)

type notes []string

func (n *notes) StoredChange(rules.Ref) { *n = append(*n, "change") }
func (n *notes) Panicked(any)           { *n = append(*n, "panic") }
func (n *notes) ConfigEdited(edit configedit.Edit) {
	var fields []string
	for _, change := range edit.Changes {
		fields = append(fields, change.Field)
	}
	*n = append(*n, fmt.Sprint(edit.Operation, " ", edit.Manager, " ", fields))
}

func TestAPanicOnAStoredObjectIsReportedAndSurvived(t *testing.T) {
	var seen notes
	(&guarded{observer: &seen}).put((*corev1.Secret)(nil))
	if !slices.Equal(seen, notes{"panic"}) {
		t.Errorf("got %v", seen)
	}
}

func TestEachEditOfKubeadmConfigIsToldOnce(t *testing.T) {
	var seen notes
	ref := rules.Guarded()[0]
	g := NewWatcher(nil, rules.Guarded(), &seen).objects[ref]
	store := func(manager, text string, labels map[string]string) {
		configMap := fixture.WrittenBy(manager, fixture.KubeadmConfig(text))
		configMap.ResourceVersion, configMap.Labels = "1", labels
		// As an event, and again in the next list.
		g.put(configMap)
		g.put(configMap)
	}
	bad := fixture.Kubespray("b")
	store("kubeadm", fixture.Kubespray("a"), nil)
	store("kubectl-edit", bad, nil)
	store("vim", bad+"# a comment", nil)
	store("kubectl-label", bad+"# a comment", map[string]string{"a": "b"})
	g.remove(nil)
	g.replace(nil)
	store("kubeadm", "apiVersion: kubeadm.k8s.io/v1beta4\nclusterName: a", nil)

	want := notes{
		"UPDATE kubectl-edit [etcd.external.certFile etcd.external.keyFile]", "change",
		"UPDATE vim [data.ClusterConfiguration]", "change",
		"UPDATE kubectl-label [metadata.labels]",
		"DELETE  [controlPlaneEndpoint etcd.external.caFile etcd.external.certFile etcd.external.endpoints etcd.external.keyFile kubernetesVersion metadata.labels]", "change",
		"CREATE kubeadm [clusterName]", "change",
	}
	if !slices.Equal(seen, want) {
		t.Errorf("got:\n%s", strings.Join(seen, "\n"))
	}
}

func TestALateVersionIsNoDropButARestoreIsFollowed(t *testing.T) {
	var seen notes
	g, ca, start := &guarded{observer: &seen}, fixture.NewCA("ca"), time.Now()
	version := func(number string, names ...string) *rules.Object {
		secret := fixture.WrittenBy("deploy@a", fixture.Serving(ca, fixture.Leaf{Names: names}))
		secret.ResourceVersion = number
		return rules.FromSecret(secret)
	}
	first, second, third := version("11"), version("12"), version("13", "new")
	// A request shows the third before the watch shows the second.
	for _, secret := range []*rules.Object{first, third, second, third} {
		g.sawSecret(secret, start)
	}
	replay := rules.Write{Stored: version("14"), Proposed: second}
	isRemembered := rules.Evaluate(rules.DefaultPolicy(), replay, rules.Cluster{History: &g.history}, start).Denies()
	if g.history.PutBack("new", start.Add(-time.Hour)) || !isRemembered || len(seen) != 1 {
		t.Errorf("want the late certificate remembered, and nothing else; changes: %d", len(seen))
	}

	g.sawSecret(version("5"), start.Add(longestLag))
	g.sawSecret(version("6", "new"), start.Add(longestLag))
	if !g.history.PutBack("new", start) || len(seen) != 3 {
		t.Errorf("the versions after a restore were passed over; changes: %d", len(seen))
	}
}

func TestAnEditFromBeforeTheStartIsKnownByItsTime(t *testing.T) {
	ref := rules.Guarded()[0]
	for name, age := range map[string]time.Duration{"as it was created": 0, "edited": time.Minute} {
		configMap := fixture.WrittenBy("kubectl-edit", fixture.KubeadmConfig(fixture.Kubespray("a")))
		written := fixture.Founded.Add(age)
		configMap.CreationTimestamp, configMap.ManagedFields[0].Time = metav1.NewTime(fixture.Founded), new(metav1.NewTime(written))
		watcher := NewWatcher(nil, rules.Guarded(), &notes{})
		watcher.objects[ref].put(configMap)

		replaced := watcher.Cluster(ref).Replaced
		if isKnown := replaced != nil && replaced.Object == nil && replaced.At.Equal(written); isKnown != (age > 0) {
			t.Errorf("%s: got %+v", name, replaced)
		}
	}
}
