package rules

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// gaps says, for each kind of evidence that is lacking, what was not seen, as a noun of a few words.
type gaps map[facts.Evidence]string

// wholeCluster is the gap of a preflight that was not given an API server. It stands for all others.
const wholeCluster = "the cluster"

// in returns those that matter to rules with these needs, each once.
func (g gaps) in(needs []facts.Evidence) (notSeen []string) {
	for _, evidence := range needs {
		if g[evidence] == wholeCluster {
			return []string{wholeCluster}
		}
		if words := text.Line(g[evidence]); words != "" && !slices.Contains(notSeen, words) {
			notSeen = append(notSeen, words)
		}
	}
	return notSeen
}

func (s *ClusterState) gaps(now time.Time) gaps {
	g := gaps{}
	if s.isKubeadms() {
		g.addKubeadmNodes(s, now)
	} else {
		g[facts.NodeFiles], g[facts.EtcdStatus] = "the servers' files", "the datastore itself"
	}
	g.addNodes(facts.ServerArgs, "the arguments of ", s.Facts.Servers(), func(server facts.Server) bool { return server.IsK3sOrRKE2() && !server.HasArgs })
	if s.UpgradeTo > releases.Newest {
		g[facts.ReleaseTable] = fmt.Sprintf("what changes after 1.%d", releases.Newest)
	}
	if s.Facts.Running().Pods != nil && s.isKubeadms() && !s.Facts.HasKubeadmsPods() {
		g[facts.Pods] = "any of kubeadm's static pods"
	}
	if config := s.Find(KubeadmConfig).config(); s.isKubeadms() && (config == nil || !config.Decoded || len(config.Fatal) > 0) {
		g[facts.StoredConfig] = "a readable kubeadm-config"
	}
	if kubeadms := s.Facts.Running().Kubeadm; kubeadms.LacksKubeletConfig || kubeadms.KubeletFault != "" {
		g[facts.KubeletSettings] = "a readable kubelet-config"
	}
	if !s.hasServingSecret() {
		g[facts.ServingSecret] = string(facts.ServingSecret)
	}
	if len(s.Facts.Servers()) == 0 {
		g[facts.Nodes] = "any control-plane Node"
	}
	for evidence, why := range s.Facts.AllMissed() {
		isIrrelevant := why == facts.Absent || evidence == facts.ServingSecret && s.hasServingSecret() || evidence == facts.StoredConfig && !s.isKubeadms()
		switch {
		case isIrrelevant:
		case why == facts.NotAsked && s.Facts.Missed(facts.Nodes) == why:
			g[evidence] = wholeCluster
		default:
			g[evidence] = fmt.Sprintf("%s (%s)", evidence, why)
		}
	}
	return g
}

func (g gaps) addKubeadmNodes(s *ClusterState, now time.Time) {
	servers, stored := s.Facts.ControlPlane(), s.Find(KubeadmConfig)
	g.addNodes(facts.NodeFiles, "the files on ", servers, func(server facts.Server) bool { return !showsItsFiles(server.Report, stored, now) })
	g.addNodes(facts.KubeletFiles, "the kubelet's files on ", servers, func(server facts.Server) bool { return server.KubeletAt(now) == nil })
	g.addNodes(facts.ServerAnswers, "the API server on ", servers, func(server facts.Server) bool {
		isAnswered := server.Answer != nil && server.Answer.Failure == ""
		return !isAnswered && (server.KeysAt(now) == nil || server.Names(now) == nil)
	})
	g.addNodes(facts.Pods, "the flags of a pod that a script starts on ", servers, func(server facts.Server) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(server.Pods)), func(pod facts.Pod) bool { return pod.IsWrapped })
	})
	if len(servers) == 0 {
		for _, evidence := range []facts.Evidence{facts.NodeFiles, facts.KubeletFiles, facts.ServerAnswers} {
			g[evidence] = "the other nodes"
		}
	}

	reports := []*facts.Report{s.ownReport}
	for _, server := range servers {
		reports = append(reports, server.Report)
	}
	if !slices.ContainsFunc(reports, func(report *facts.Report) bool { return vouchesForEtcd(report, s.Facts, now) }) {
		g[facts.EtcdStatus] = string(facts.EtcdStatus)
	}
}

func (g gaps) addNodes(evidence facts.Evidence, what string, servers []facts.Server, isUnseen func(facts.Server) bool) {
	var names []string
	for _, server := range servers {
		if isUnseen(server) {
			names = append(names, server.Name)
		}
	}
	if names != nil {
		g[evidence] = what + text.List(names)
	}
}

// showsItsFiles is false for a report with a gap, and for one that was made by hand before kubeadm-config last changed.
func showsItsFiles(report *facts.Report, stored *Object, now time.Time) bool {
	if slices.ContainsFunc(gapsIn(report, stored, now), func(g gap) bool { return g != kubeletsCertificate }) {
		return false
	}
	return report.IntervalSeconds > 0 || stored == nil || !report.Time.Before(stored.Written)
}

// vouchesForEtcd is true for a recent look at etcd, since which no control-plane Node has gone. Its member would be left.
func vouchesForEtcd(report *facts.Report, known facts.Facts, now time.Time) bool {
	if !report.CountsAt(now) || report.Etcd == nil {
		return false
	}
	isRecent := now.Sub(report.Time) < time.Hour || report.IntervalSeconds > 0 && !report.OverdueAt(now)
	return isRecent && !slices.ContainsFunc(report.Etcd.Nodes, func(name string) bool { return known.Server(name).Name == "" })
}
