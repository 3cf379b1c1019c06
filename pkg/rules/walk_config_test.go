package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

// This file walks kubeadm-config through edits, uploads, upgrades and restarts of the webhook, while evidence
// comes and goes. What the nodes really have is modelled here, apart from the rules.

const walkSeeds, walkSteps = 40, 30

// draft is a configuration, as the choices that make it.
type draft struct {
	pair, ca, serviceSubnet, san      string
	isLocal, isEncrypted, isImmutable bool
}

var (
	healthyDraft = draft{pair: m01, ca: "ca.pem", serviceSubnet: "10.96.0.0/12", san: "lb.example.com"}
	draftPairs   = []string{m01, "node-master02", "node-master03", "client", "clinet"}
)

func (d draft) object() *rules.Object {
	text := strings.NewReplacer(m01, d.pair, "ca.pem", d.ca).Replace(good)
	if d.isLocal {
		text, _, _ = strings.Cut(text, "etcd:")
	}
	text += "networking: {serviceSubnet: " + d.serviceSubnet + "}\napiServer:\n  certSANs: ['" + d.san + "']\n"
	if d.isEncrypted {
		text += "  extraArgs: {encryption-provider-config: /etc/kubernetes/pki/seal.yaml}\n"
	}
	configMap := fixture.KubeadmConfig(text)
	configMap.Immutable = &d.isImmutable
	return rules.FromConfigMap(configMap)
}

type configWalk struct {
	random *rand.Rand
	policy rules.Policy
	now    time.Time
	// files are the key pairs that each node has.
	files           []string
	stored, running draft

	// showsPods is false while they cannot be read, and oneIsDown is true while an API server is not ready.
	showsPods, oneIsDown bool
	// reportsLapseAt is zero until the nodes first publish.
	reportsLapseAt time.Time

	// previous is what the last edit replaced, and replaced is what the webhook knows of that.
	previous draft
	replaced *rules.Replaced
}

func newConfigWalk(seed uint64) *configWalk {
	w := &configWalk{random: rand.New(rand.NewPCG(seed, 1)), policy: rules.DefaultPolicy(), now: time.Now()}
	w.stored, w.showsPods = healthyDraft, true
	w.stored.isLocal = seed%5 == 0
	w.running = w.stored
	// A node has the founder's key pair and its own. Some clusters have more.
	more := anyOf(w.random, "", "client", "client node-master03")
	for _, own := range draftPairs[:3] {
		w.files = append(w.files, m01+" "+own+" "+more)
	}
	// There master03's may be stored, and be sound only by the reports or only because it runs.
	if w.allHave("node-master03") && !w.stored.isLocal {
		w.stored.pair = "node-master03"
		if anyOf(w.random, true, false) {
			w.running = w.stored
		} else {
			w.reportsLapseAt = w.now.Add(fixture.Day)
		}
	}
	if more != "" && seed%2 == 0 {
		w.policy.Kubeadm.SharedFiles = []string{fixture.EtcdDir + "client*"}
	}
	return w
}

func anyOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *configWalk) facts() facts.Facts {
	servers, running := fixture.Servers("master01", "master02", "master03"), facts.Running{}
	if !w.reportsLapseAt.IsZero() {
		servers = fixture.Reporting(fixture.Founded, w.files...).Servers()
		for _, server := range servers {
			server.Report.Time = w.reportsLapseAt.Add(-facts.MaxReportAge)
		}
	}
	if !w.showsPods {
		return fixture.Surveyed(servers, running).Without(facts.Pods, "HTTP 503")
	}
	pods, second := w.running.pods(), w.running.pods()
	apiServer := second[kubeadmconfig.APIServer]
	apiServer.IsDown = w.oneIsDown
	second[kubeadmconfig.APIServer] = apiServer
	running.Pods = map[string]map[string]facts.Pod{"master01": pods, "master02": second, "master03": pods}
	return fixture.Surveyed(servers, running)
}

func (w *configWalk) showsReports() bool { return w.now.Before(w.reportsLapseAt) }

func (w *configWalk) missedTheEdit() bool { return w.replaced != nil && w.replaced.Object == nil }

func (d draft) pods() map[string]facts.Pod {
	flags := map[string]string{"service-cluster-ip-range": d.serviceSubnet, "etcd-servers": "https://127.0.0.1:2379"}
	if d.isEncrypted {
		flags["encryption-provider-config"] = "/etc/kubernetes/pki/seal.yaml"
	}
	if d.isLocal {
		return map[string]facts.Pod{kubeadmconfig.APIServer: fixture.Pod(flags), kubeadmconfig.Etcd: fixture.Pod(nil)}
	}
	flags["etcd-servers"], flags["etcd-cafile"] = "https://198.51.100.10:2379", fixture.EtcdDir+d.ca
	flags["etcd-certfile"], flags["etcd-keyfile"] = fixture.EtcdDir+d.pair+".pem", fixture.EtcdDir+d.pair+"-key.pem"
	return map[string]facts.Pod{kubeadmconfig.APIServer: fixture.Pod(flags)}
}

func (w *configWalk) allHave(pair string) bool {
	return !slices.ContainsFunc(w.files, func(files string) bool { return !slices.Contains(strings.Fields(files), pair) })
}

func (w *configWalk) isSound(pair string) bool {
	isListed := pair == "client" && w.policy.Kubeadm.SharedFiles != nil
	isRunning := w.showsPods && !w.oneIsDown && !w.running.isLocal && w.running.pair == pair
	return pair == m01 || isListed || isRunning || w.showsReports() && w.allHave(pair)
}

// edit changes one choice, so that a finding on the write is about that choice.
func (w *configWalk) edit() draft {
	next := w.stored
	switch w.random.IntN(9) {
	case 0:
		next.ca = anyOf(w.random, "ca.pem", "ca.pem", "cq.pem")
	case 1:
		next.serviceSubnet = anyOf(w.random, "10.96.0.0/12", "10.70.0.0/16", "10.96.0.0")
	case 2:
		next.san = anyOf(w.random, "lb.example.com", "https://lb")
	case 3:
		next.isEncrypted = !next.isEncrypted
	case 4:
		next.isLocal = !next.isLocal
	default:
		next.pair = anyOf(w.random, draftPairs...)
	}
	return next
}

func (w *configWalk) scan(d draft) rules.Results {
	state := rules.ClusterState{Facts: w.facts(), Objects: []*rules.Object{d.object()}}
	return rules.EvaluateCluster(w.policy, state, w.now).Results.On(state.Objects[0].Ref)
}

// review returns what the webhook says to an update, and whether the latch keeps the stored key pair.
func (w *configWalk) review(next draft, manager string) (results rules.Results, isLatched bool) {
	write := rules.Write{Stored: w.stored.object(), Proposed: next.object(), Writer: rules.Writer{Manager: manager}}
	cluster := rules.Cluster{Facts: w.facts(), Replaced: w.replaced}
	isLatched = len(rules.PlanLatch(w.policy, write, cluster.Facts, w.now).Repairs) > 0
	return rules.Evaluate(w.policy, write, cluster, w.now), isLatched
}

func (w *configWalk) store(next draft) {
	w.replaced = &rules.Replaced{Object: w.stored.object(), Facts: w.facts(), At: w.now}
	w.previous, w.stored = w.stored, next
}

// restartWebhook leaves it only the time of the last edit, which managedFields has.
func (w *configWalk) restartWebhook() {
	if w.replaced != nil {
		w.replaced = &rules.Replaced{At: w.replaced.At}
	}
}

// disturb changes the evidence, restarts the webhook, or upgrades the cluster. It may do nothing.
func (w *configWalk) disturb() {
	w.now = w.now.Add(time.Second)
	switch w.random.IntN(9) {
	case 0:
		w.showsPods = !w.showsPods
	case 1:
		w.oneIsDown = !w.oneIsDown
	case 2:
		if w.showsReports() {
			w.reportsLapseAt = w.now.Add(-time.Millisecond)
		} else {
			w.reportsLapseAt = w.now.Add(fixture.Day)
		}
	case 3:
		works := w.allHave(w.stored.pair) && w.stored.ca == "ca.pem" && w.stored.serviceSubnet == w.running.serviceSubnet
		if works && w.stored.isLocal == w.running.isLocal {
			w.running = w.stored
		}
	case 4, 5:
		w.restartWebhook()
	}
}

// evidenceIsAgainst reports whether a report or a running pod shows that an edit would do harm.
func (w *configWalk) evidenceIsAgainst(next draft) bool {
	lacksFile := w.showsReports() && !next.isLocal && (!w.allHave(next.pair) || next.ca != "ca.pem")
	losesData := w.running.isEncrypted && !next.isEncrypted || !w.running.isLocal && next.isLocal
	return lacksFile || w.showsPods && losesData
}

func (w *configWalk) step() error {
	w.disturb()
	next, manager := w.edit(), anyOf(w.random, "kubectl-edit", "argocd-controller", "kubeadm", "kubeadm-new")
	if next == w.stored {
		return nil
	}
	// Some writes arrive while the webhook is down.
	if w.random.IntN(6) == 0 {
		next.isImmutable = w.random.IntN(4) == 0
		w.store(next)
		w.restartWebhook()
		return nil
	}

	results, isLatched := w.review(next, manager)
	for _, check := range []func(draft, rules.Results, bool) error{w.checkRepair, w.checkNames} {
		if err := check(next, results, isLatched); err != nil {
			return fmt.Errorf("%s writes %+v: %w: %v", manager, next, err, results.Worded())
		}
	}
	if results.Denies() || isLatched {
		return nil
	}
	wasClean := len(w.scan(w.stored)) == 0
	w.store(next)
	if wasClean {
		return w.checkWayBack()
	}
	return nil
}

// endsAFinding reports whether after is before, less at least one finding.
func endsAFinding(before, after rules.Results) bool {
	return len(after) < len(before) && !slices.ContainsFunc(after, func(r rules.Result) bool { return !hasFinding(before, r) })
}

func hasFinding(results rules.Results, wanted rules.Result) bool {
	return slices.ContainsFunc(results, func(r rules.Result) bool {
		return r.Rule == wanted.Rule && r.Field == wanted.Field && r.Value == wanted.Value
	})
}

func (w *configWalk) checkRepair(next draft, results rules.Results, isLatched bool) error {
	left := w.scan(next)
	// A move to another etcd or to a file that is not sound is a finding of its own.
	bringsAnother := next.isLocal != w.stored.isLocal || next.pair != w.stored.pair && !w.isSound(next.pair)
	if bringsAnother || !endsAFinding(w.scan(w.stored), left) {
		return nil
	}
	for _, result := range results {
		isUnprovenCA := result.Rule == "etcd-file-unavailable" && next.ca != w.stored.ca
		if result.Action == rules.Deny || !hasFinding(left, result) && !isUnprovenCA {
			return fmt.Errorf("a repair draws %s", result.Rule)
		}
	}
	if isLatched {
		return fmt.Errorf("a repair is latched")
	}
	return nil
}

func (w *configWalk) checkNames(next draft, results rules.Results, isLatched bool) error {
	if next.pair == w.stored.pair || next.isLocal {
		return nil
	}
	isOnThePair := func(r rules.Result) bool { return r.Field == kubeadmconfig.CertFileField }
	storedIsSound, nextIsSound := w.isSound(w.stored.pair), w.isSound(next.pair)
	switch {
	case w.showsPods && !nextIsSound && !slices.ContainsFunc(results, isOnThePair):
		return fmt.Errorf("a path that is not sound passes in silence")
	case nextIsSound && !storedIsSound && (results.Denies() || isLatched):
		return fmt.Errorf("a path that is not sound is kept against a sound one")
	case w.stored.pair == m01 && strings.HasPrefix(next.pair, "node-") && !nextIsSound && !results.Denies() && !isLatched:
		// With a wrong CA file stored, a node may have found fault with any key pair.
		if w.stored.ca == "ca.pem" && !w.mayBeTheWayBack(next) {
			return fmt.Errorf("the founder's key pair is given up")
		}
	}
	return nil
}

// mayBeTheWayBack is true if the webhook cannot rule that out: it remembers the version, or it missed the edit and
// either sees no pods, or the nodes really have the key pair.
func (w *configWalk) mayBeTheWayBack(next draft) bool {
	if w.missedTheEdit() {
		return !w.showsPods || w.allHave(next.pair)
	}
	return next == w.previous
}

// checkWayBack tries several courses of events between the edit and its reversal.
func (w *configWalk) checkWayBack() error {
	for range 8 {
		later := *w
		for range w.random.IntN(4) {
			later.disturb()
		}
		// Once the API servers are seen to run with the edit, its reversal is a new change to the cluster.
		hasTakenEffect := later.missedTheEdit() && later.showsPods && later.running != w.running
		results, _ := later.review(w.previous, "kubectl-edit")
		if results.Denies() && !later.evidenceIsAgainst(w.previous) && !hasTakenEffect {
			return fmt.Errorf("the way back to %+v is denied on inference, in %+v: %v", w.previous, later, results.Worded())
		}
	}
	return nil
}

// checkWayOut looks for writes without an override that leave no denial.
func (w *configWalk) checkWayOut() error {
	sound := healthyDraft
	sound.isLocal, sound.isEncrypted = w.stored.isLocal, w.stored.isEncrypted
	results, _ := w.review(sound, "kubectl-edit")
	if w.stored.isImmutable {
		// The API server refuses every update, so it has to be deleted and created.
		cluster := rules.Cluster{Facts: w.facts()}
		results = slices.Concat(
			rules.Evaluate(w.policy, rules.Write{Stored: w.stored.object()}, cluster, w.now),
			rules.Evaluate(w.policy, rules.Write{Proposed: sound.object()}, cluster, w.now))
		w.stored.isImmutable = false
	}
	if results.Denies() || w.scan(sound).Denies() {
		return fmt.Errorf("there is no way out: %v", results.Worded())
	}
	return nil
}

func TestTheWebhookDefendsOnlyASoundConfiguration(t *testing.T) {
	t.Parallel()
	for seed := range uint64(walkSeeds) {
		w := newConfigWalk(seed)
		for step := range walkSteps {
			err := w.step()
			if err == nil {
				err = w.checkWayOut()
			}
			if err != nil {
				t.Errorf("seed %d, step %d, with %+v stored: %v", seed, step, w.stored, err)
				break
			}
		}
	}
}
