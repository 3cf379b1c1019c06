package kubeadm

import (
	"fmt"
	"strconv"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// failingProbes finds the arguments with which a component starts, and never passes kubeadm's probes.
func failingProbes(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	findings := refusedProbes(config, env)
	for _, component := range config.Components() {
		findings = append(findings, misdirectedProbes(component, env)...)
	}
	return findings
}

func refusedProbes(config *kubeadmconfig.Config, env rule.Env) []rule.Finding {
	const flag = "anonymous-auth"
	arg, _ := config.APIServer.Last(flag)
	if isOn, err := strconv.ParseBool(arg.Value); err != nil || isOn {
		return nil
	}
	var failing []string
	passing := 0
	for _, server := range env.Facts.ControlPlane() {
		pod := server.Pods[kubeadmconfig.APIServer]
		isReadyWithIt := pod.Flags[flag] != nil && !pod.Flags.IsOn(flag) && !pod.IsDown
		hasOtherProbes := pod.ProbePort == 0 && (pod.HasProbes || isReadyWithIt)
		switch {
		case hasOtherProbes || server.PatchesAt(env.Now).Sets(kubeadmconfig.APIServer, facts.OtherProbesPart):
			passing++
		case pod.Exists():
			failing = append(failing, server.Name)
		}
	}
	if passing > 0 && passing == len(env.Facts.ControlPlane()) {
		return nil
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: arg.Field, Value: "false", Plans: remedy.FirstOf(remedy.RemoveArguments(config, kubeadmconfig.APIServer, flag)),
		Problem: "kubeadm's probes log in as nobody, so with this the API server never becomes ready, unless a patch gives it other probes.",
	}
	if failing != nil {
		finding.Consequence = rule.StopsUpgrade
		finding.Problem += " It has kubeadm's probes on " + text.List(failing) + ", and the upgrade would still report success."
	}
	return []rule.Finding{finding}
}

// misdirectedProbes needs the pods, because the API server's port is set on each node.
func misdirectedProbes(component kubeadmconfig.Component, env rule.Env) []rule.Finding {
	arg, isGiven := component.Args.Last("secure-port")
	if !isGiven {
		return nil
	}
	var failing []string
	for _, server := range env.Facts.ControlPlane() {
		port := server.Pods[component.Name].ProbePort
		if port != 0 && fmt.Sprint(port) != arg.Value && !server.PatchesAt(env.Now).Sets(component.Name, facts.ProbesPart) {
			failing = append(failing, server.Name)
		}
	}
	if failing == nil {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: arg.Field, Value: arg.Value, Consequence: rule.StopsUpgrade,
		Problem: fmt.Sprintf("It is %s, but the probes on %s use another port, and kubeadm does not move them. After the upgrade, %s would never become ready.",
			text.Show(arg.Value), text.List(failing), component.Name),
	}}
}
