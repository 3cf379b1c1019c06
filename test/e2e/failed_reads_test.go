package e2e

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	source "github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// knownReads has every request that certlatch makes to read a cluster, and a question that cannot be answered without it.
// The question is empty for a read on which no rule depends.
var knownReads = []struct{ pattern, forKubeadm, forK3s string }{
	{`GET .*/configmaps/kubeadm-config$`, "components", ""},
	{`GET .*/secrets/(k3s|rke2)-serving$`, "", ""},
	{`GET .*/secrets\?.*metadata.name`, "", "serving"},
	{`GET /api/v1/nodes\?labelSelector`, "servers", "servers"},
	{`GET /api/v1/nodes\?includeObject`, "servers", "servers"},
	{`GET .*/pods\?labelSelector`, "settings", "servers"},
	{`GET .*/configmaps/cluster-info$`, "join", ""},
	{`GET .*/configmaps/kubelet-config$`, "kubelets", ""},
	{`GET .*/configmaps/kube-proxy$`, "join", ""},
	{`GET .*/configmaps/kube-root-ca.crt$`, "", "serving"},
	{`GET .*/(roles|rolebindings|clusterrolebindings)/kubeadm:`, "join", ""},
	{`GET .*/leases/kube-controller-manager$`, "servers", "servers"},
	{`GET .*/services/kubernetes$`, "settings", ""},
	{`GET .*/endpointslices/kubernetes$`, "files", "files"},
	{`GET .*/events\?`, "", "files"},
	{`GET /metrics$`, "", "etcd"},
	{`(POST|PUT|PATCH) .*dryRun=All`, "objects", ""},
	{`GET .*/validatingwebhookconfigurations$`, "", ""},
}

// failingProxy stands before an API server. The first two elements of a request's path say which read it fails, and how.
type failingProxy struct {
	*httptest.Server
	token string

	mu   sync.Mutex
	seen sets.Set[string]
}

// readName tells one read from another, whatever version it starts from.
func readName(r *http.Request, path string) string {
	query := r.URL.Query()
	query.Del("resourceVersion")
	query.Del("timeout")
	return strings.TrimSuffix(r.Method+" "+path+"?"+query.Encode(), "?")
}

func newFailingProxy(t *testing.T, cluster *lab.Cluster) *failingProxy {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: cluster.Address})
	forward.Transport, forward.ErrorLog = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true}, log.New(io.Discard, "", 0)
	p := &failingProxy{seen: sets.New[string](), token: fixture.Must(clientcmd.LoadFromFile(cluster.Kubeconfig)).AuthInfos["lab"].Token}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		parts := strings.SplitN(r.URL.Path, "/", 4)
		failing, how, path := string(fixture.Must(hex.DecodeString(parts[1]))), parts[2], "/"+parts[3]
		name := readName(r, path)
		p.mu.Lock()
		p.seen.Insert(name)
		p.mu.Unlock()
		switch {
		case name != failing || how == "error-from-cache" && r.URL.Query().Get("resourceVersion") != "0":
			r.URL.Path, r.URL.RawPath = path, ""
			forward.ServeHTTP(w, r)
		case how == "forbidden":
			writeStatus(w, http.StatusForbidden, metav1.StatusReasonForbidden, "no")
		case strings.HasPrefix(how, "error"):
			writeStatus(w, http.StatusInternalServerError, metav1.StatusReasonInternalError, "no")
		default:
			<-r.Context().Done()
		}
	}))
	p.EnableHTTP2, p.Config.ErrorLog = true, forward.ErrorLog
	p.StartTLS()
	t.Cleanup(p.Close)
	return p
}

func (p *failingProxy) kubeconfig(t *testing.T, failing, how string) string {
	return tempFile(t, "kubeconfig", fixture.Must(clientcmd.Write(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"lab": {Server: fmt.Sprintf("%s/%x/%s", p.URL, failing, how), InsecureSkipTLSVerify: true}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"lab": {Token: p.token}},
		Contexts:  map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}}, CurrentContext: "lab",
	})))
}

// takeReads returns those since the last call.
func (p *failingProxy) takeReads() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer clear(p.seen)
	return sets.List(p.seen)
}

// failEach calls try with a kubeconfig for each way in which each read can fail.
func (p *failingProxy) failEach(t *testing.T, reads []string, isK3s bool, atOnce int, try func(kubeconfig, name, question string)) {
	var tries errgroup.Group
	tries.SetLimit(atOnce)
	for _, read := range reads {
		i := slices.IndexFunc(knownReads, func(known struct{ pattern, forKubeadm, forK3s string }) bool {
			return regexp.MustCompile(known.pattern).MatchString(read)
		})
		if i < 0 {
			t.Errorf("this test does not know the read %s", read)
			continue
		}
		question := knownReads[i].forKubeadm
		if isK3s {
			question = knownReads[i].forK3s
		}
		if isK3s && strings.HasSuffix(read, "/k3s-serving") {
			question = "serving"
		}
		for _, how := range []string{"forbidden", "error", "hang"} {
			kubeconfig := p.kubeconfig(t, read, how)
			tries.Go(func() error { try(kubeconfig, read+", "+how, question); return nil })
		}
	}
	_ = tries.Wait()
}

func (p *failingProxy) testCommand(t *testing.T, isK3s bool, command func(more ...string) lab.Command) {
	p.takeReads()
	whole := answerIn(t, command("--output=json", "--kubeconfig", p.kubeconfig(t, "nothing", "error")).Run(t))
	if whole.code != 1 {
		t.Fatalf("the cluster should have a blocker: %+v", whole)
	}
	p.failEach(t, p.takeReads(), isK3s, 12, func(kubeconfig, name, question string) {
		timeout := map[bool]string{true: "--timeout=3s", false: "--timeout=1m"}[strings.HasSuffix(name, "hang")]
		got := answerIn(t, command("--output=json", timeout, "--kubeconfig", kubeconfig).Run(t))
		_, lackedAnyway := whole.question(question)
		if status, notSeen := got.question(question); question != "" && (status == "ok" || notSeen == lackedAnyway) {
			t.Errorf("%s: the question %s is %q, without %q", name, question, status, notSeen)
		}
		if added := got.denials().Difference(whole.denials()); added.Len() > 0 {
			t.Errorf("%s: new denials: %v", name, added)
		}
		for _, q := range whole.Upgrade.Questions {
			if status, notSeen := got.question(q.ID); q.Status == "blocked" && status != "blocked" && notSeen == strings.Join(q.NotSeen, "; ") {
				t.Errorf("%s: %s is no longer blocked, and nothing says why", name, q.ID)
			}
		}
	})
}

func TestAReadThatFailsIsNotSeenAndDeniesNothing(t *testing.T) {
	t.Parallel()
	withABlocker := func(t *testing.T) upgradable {
		u := newUpgradable(t)
		patch := fixture.JSON(map[string]any{"data": map[string]string{"kubelet": fixture.KubeletConfiguration + "featureGates: {PodDisruptionConditions: true}"}})
		u.Kubectl(t, "patch", "configmap", "kubelet-config", "--patch", string(patch)).Must(t)
		return u
	}
	for _, name := range []string{"scan", "preflight"} {
		t.Run(name, func(t *testing.T) {
			mostlyComputes(t)
			u := withABlocker(t)
			newFailingProxy(t, u.Cluster).testCommand(t, false, func(more ...string) lab.Command { return u.command(t, name, more...) })
		})
	}
	t.Run("scan of k3s", func(t *testing.T) {
		mostlyComputes(t)
		cluster := loadCluster(t, "k3s-rotation-under-way")
		newFailingProxy(t, cluster).testCommand(t, true, func(more ...string) lab.Command {
			return cluster.Command(lab.Certlatch(t), append([]string{"scan", "--to=1.35", "--observe=100ms"}, more...)...)
		})
	})
	t.Run("the webhook's survey", func(t *testing.T) {
		mostlyWaits(t)
		testTheWebhooksSurvey(t, newFailingProxy(t, newUpgradable(t).Cluster))
	})
}

func testTheWebhooksSurvey(t *testing.T, p *failingProxy) {
	// surveyed returns once the first survey is in the facts, which then have the pods or say why not.
	surveyed := func(kubeconfig string) (state rules.ClusterState, saysSo bool) {
		ctx, cancel := context.WithTimeout(t.Context(), lab.Patience)
		defer cancel()
		client := fixture.Must(source.NewClient(fixture.Must(source.LoadConfig(kubeconfig, ""))))
		watcher := source.NewWatcher(client, rules.Guarded(), telemetry.NewRecorder(rules.Guarded()))
		go watcher.Run(ctx)
		go watcher.KeepSurveying(ctx, client, true)
		for ctx.Err() == nil && watcher.Facts().Running().Pods == nil && !watcher.Facts().CouldNotRead(facts.Pods) {
			time.Sleep(50 * time.Millisecond)
		}
		return watcher.State(), watcher.SurveyFails()
	}
	if _, saysSo := surveyed(p.kubeconfig(t, "nothing", "error")); saysSo {
		t.Fatal("the survey of a healthy cluster fails")
	}
	// TestABlindWatchShowsAndStopsNoRule fails the watches.
	isWatch := regexp.MustCompile(`fieldSelector=metadata.name|/nodes\?labelSelector`).MatchString
	p.failEach(t, slices.DeleteFunc(p.takeReads(), isWatch), false, 50, func(kubeconfig, name, question string) {
		state, saysSo := surveyed(kubeconfig)
		if results := rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now()).Results; !saysSo || results.Denies() {
			t.Errorf("%s: the survey says that it failed: %t; findings: %v", name, saysSo, results.Worded())
		}
		state.UpgradeTo = 35
		for _, q := range rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now()).Answer.Questions {
			if q.ID == question && len(q.NotSeen) == 0 {
				t.Errorf("%s: the question %s lacks nothing", name, question)
			}
		}
	})
}
