package cluster

import (
	"cmp"
	"context"
	"crypto/x509"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/configedit"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Observer is told what is stored.
type Observer interface {
	// StoredChange is a change to anything that a rule reads.
	StoredChange(rules.Ref)
	ConfigEdited(configedit.Edit)
	Panicked(value any)
}

// Watcher keeps the facts and each guarded object's history current.
type Watcher struct {
	watches []*watch
	objects map[rules.Ref]*guarded

	servers []*summaries[*corev1.Node, facts.Server]
	info    *summaries[*corev1.ConfigMap, clusterInfo]
	// roots is nil unless a serving Secret is guarded.
	roots      *summaries[*corev1.ConfigMap, []*x509.Certificate]
	publishing sync.Mutex
	facts      atomic.Pointer[facts.Facts]

	running     atomic.Pointer[facts.Running]
	surveyFails atomic.Bool

	path *path
}

type clusterInfo struct {
	created   metav1.Time
	discovery facts.Discovery
}

// NewWatcher prepares the watches. With a nil client it has none, and knows no facts.
func NewWatcher(client *Client, refs []rules.Ref, observer Observer) *Watcher {
	w := &Watcher{objects: map[rules.Ref]*guarded{}}
	for _, ref := range refs {
		w.objects[ref] = &guarded{ref: ref, observer: observer, currentFacts: w.Facts}
	}
	if client == nil {
		return w
	}
	core := client.Core.RESTClient()
	for ref, object := range w.objects {
		object.watch = w.watchOne(core, ref.Resource(), metav1.NamespaceSystem, ref.Name, object)
	}
	w.info = newSummaries(func(info *corev1.ConfigMap) clusterInfo {
		return clusterInfo{info.CreationTimestamp, facts.DiscoveryOf(info)}
	}, w.publishFacts)
	w.watchOne(core, "configmaps", metav1.NamespacePublic, facts.ClusterInfo, w.info)
	// The survey reads this too, but minutes late. During a CA rotation that would defend the retired CA.
	if slices.ContainsFunc(refs, func(ref rules.Ref) bool { return ref.Kind == rules.KindSecret }) {
		w.roots = newSummaries(rootsIn, w.publishFacts)
		w.watchOne(core, "configmaps", metav1.NamespaceSystem, "kube-root-ca.crt", w.roots)
	}

	for _, label := range facts.RoleLabels() {
		servers := newSummaries(func(node *corev1.Node) facts.Server {
			server, _ := facts.ServerOf(node)
			return server
		}, w.publishFacts)
		withLabel := func(options *metav1.ListOptions) { options.LabelSelector = label }
		source := cache.NewFilteredListWatchFromClient(core, "nodes", "", withLabel)
		// From the cache, because etcd would have to read every worker for each list.
		nodes := &watch{name: "nodes with " + label, source: source, listVersion: "0", sink: servers}
		w.servers, w.watches = append(w.servers, servers), append(w.watches, nodes)
	}
	return w
}

// rootsIn returns the CAs in kube-root-ca.crt, or nil if they cannot be read.
func rootsIn(configMap *corev1.ConfigMap) []*x509.Certificate {
	bundle := configMap.Data["ca.crt"]
	if len(bundle) > chain.MaxBytes {
		return nil
	}
	roots, _ := certutil.ParseCertsPEM([]byte(bundle))
	return roots
}

// watchOne selects by name, which is the only list or watch that RBAC by resourceNames covers.
func (w *Watcher) watchOne(client rest.Interface, resource, namespace, name string, into sink) *watch {
	source := cache.NewListWatchFromClient(client, resource, namespace, fields.OneTermEqualSelector("metadata.name", name))
	one := &watch{name: resource + "/" + name, source: source, sink: into}
	w.watches = append(w.watches, one)
	return one
}

// Run watches until the context ends. Failed watches are retried.
func (w *Watcher) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, watch := range w.watches {
		running.Go(func() { watch.run(ctx) })
	}
	running.Wait()
}

func (w *Watcher) publishFacts() {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	for _, servers := range w.servers {
		// Half of the control plane would be worse evidence than none.
		if _, listed := servers.all(); !listed {
			return
		}
	}
	w.facts.Store(new(w.assemble(*cmp.Or(w.running.Load(), &facts.Running{}))))
}

func (w *Watcher) assemble(running facts.Running) facts.Facts {
	var assembler facts.Assembler
	for _, servers := range w.servers {
		all, _ := servers.all()
		for _, server := range all {
			assembler.AddServer(server)
		}
	}
	infos, listed := w.info.all()
	for _, info := range infos {
		assembler.AddClusterInfo(info.created)
		assembler.AddDiscovery(info.discovery)
	}
	if listed && len(infos) == 0 {
		assembler.Miss(facts.DiscoveryInfo, facts.Absent)
	}
	if w.roots != nil {
		if bundles, listed := w.roots.all(); listed {
			running.RootCAs = slices.Concat(bundles...)
		}
	}
	assembler.AddRunning(running)
	return assembler.Facts()
}

// Synced reports whether the facts are published and every watch is live.
func (w *Watcher) Synced() bool {
	return w.facts.Load() != nil && !slices.ContainsFunc(w.watches, func(watch *watch) bool { return !watch.isLive() })
}

// Ready is Synced, once the first survey has ended too. Until then a pod would not know what the control plane
// runs with, and could deny a sound path.
func (w *Watcher) Ready() bool { return w.Synced() && w.running.Load() != nil }

// Facts returns the last that were published, or none.
func (w *Watcher) Facts() facts.Facts {
	if published := w.facts.Load(); published != nil {
		return *published
	}
	return facts.Facts{}
}

// Guards reports whether the object is one that this webhook was asked to guard.
func (w *Watcher) Guards(ref rules.Ref) bool { return w.objects[ref] != nil }

// Stored returns a guarded object as the watch last saw it, or nil, and whether that watch is live.
func (w *Watcher) Stored(ref rules.Ref) (object *rules.Object, live bool) {
	g := w.objects[ref]
	if g == nil || g.watch == nil {
		return nil, false
	}
	return g.current.Load(), g.watch.isLive()
}

// State returns all that the watches have seen.
func (w *Watcher) State() rules.ClusterState {
	state := rules.ClusterState{Facts: w.Facts()}
	for _, ref := range rules.Guarded() {
		switch object, live := w.Stored(ref); {
		case object != nil:
			state.Objects = append(state.Objects, object)
		case live && ref.Kind == rules.KindConfigMap:
			state.LacksKubeadmConfig = true
		}
	}
	return state
}

// Cluster returns what is known around a guarded object. It makes no API call.
func (w *Watcher) Cluster(ref rules.Ref) rules.Cluster {
	object := w.objects[ref]
	cluster := rules.Cluster{Facts: w.Facts(), History: &object.history}
	if ref.Kind == rules.KindConfigMap {
		// The watch may not have seen the deletion yet.
		cluster.Deleted = cmp.Or(object.deleted.Load(), object.current.Load())
		cluster.Replaced = object.replaced.Load()
	}
	return cluster
}

// confirmTimeout leaves most of the API server's 3 s for the answer.
const confirmTimeout = time.Second

// ConfirmExists asks the API server whether a guarded object is stored. It is false without an answer.
func (w *Watcher) ConfirmExists(ctx context.Context, ref rules.Ref) bool {
	watch := w.objects[ref].watch
	if watch == nil {
		return false
	}
	items, _, err := watch.list(ctx, confirmTimeout)
	return err == nil && len(items) > 0
}

// SawStored takes a request's oldObject into the history, so that the loop rules work while the watch is down.
func (w *Watcher) SawStored(stored *rules.Object) {
	if stored.Kind == rules.KindSecret {
		w.objects[stored.Ref].sawSecret(stored, time.Now())
	}
}
