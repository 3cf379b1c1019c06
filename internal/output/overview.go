package output

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Overview is what scan says about a cluster besides its findings. Its text is safe to print.
type Overview struct {
	Servers []Server `json:"servers"`
	Webhook string   `json:"webhook"`
	Checked []string `json:"checked"`
	Unread  []string `json:"unread"`

	Installation *Installation `json:"installation,omitempty"`
	// Policy says where the policy came from.
	Policy     string      `json:"policy"`
	LastWrites []LastWrite `json:"lastWrites,omitempty"`
	// Probed are the objects to which --probe sent a write.
	Probed []string `json:"probed,omitempty"`
	Names  []Names  `json:"names,omitempty"`
	// Answers is true if the webhook answered a probe, whatever its pods' state.
	Answers bool `json:"-"`
	// IsInstalled is true if the webhook is known to be registered.
	IsInstalled bool `json:"-"`
	// Now is when the cluster was read.
	Now time.Time `json:"-"`
}

// Server is one control-plane or etcd Node.
type Server struct {
	Name string `json:"name"`
	// Version is the kubelet's, and Running the API server's where its pod shows one.
	Version string `json:"version"`
	Running string `json:"running"`
	State   string `json:"state"`
	// Expires is when the first certificate expires that it is known to use.
	Expires  time.Time   `json:"expires,omitzero"`
	Role     string      `json:"role"`
	Founder  bool        `json:"founder"`
	NotReady bool        `json:"notReady,omitempty"`
	Report   *NodeReport `json:"report,omitempty"`
	HasPods  bool        `json:"-"`
	Answered bool        `json:"-"`
}

// NodeReport sums up a server's report.
type NodeReport struct {
	Time time.Time `json:"time"`
	// Counts is false for one that is too old to be evidence.
	Counts bool `json:"counts"`
	// Overdue is true for one that should have been replaced by now, and Partial for one that leaves names out.
	Overdue bool `json:"overdue"`
	Partial bool `json:"partial"`
	// SetAside counts the findings about settings that have changed since, and Findings the others.
	Findings int `json:"findings"`
	SetAside int `json:"setAside"`
	// Problems is Findings with a certificate and its key as one.
	Problems int `json:"-"`
}

// Installation is the state of the chart's release. What could not be read is left out.
type Installation struct {
	Mode  rules.Mode `json:"mode,omitempty"`
	Pods  *Pods      `json:"pods,omitempty"`
	Latch *bool      `json:"latch,omitempty"`
	// Agent counts a pod as ready only if its node has a current report from a running reporter.
	Agent *Pods `json:"agent,omitempty"`
}

// Pods counts those of the webhook or the agent.
type Pods struct {
	Ready  int32 `json:"ready"`
	Wanted int32 `json:"wanted"`
}

// LastWrite says who last changed an object's text or certificate, as far as its managedFields tell.
type LastWrite struct {
	Object  string    `json:"object"`
	Manager string    `json:"manager"`
	Time    time.Time `json:"time,omitzero"`
}

func (o *Overview) writeTo(out *strings.Builder, destination shell.Destination) {
	o.writeServers(out)
	o.writeInstallation(out)
	for _, write := range o.LastWrites {
		fmt.Fprintf(out, "Stored:  %s, %s\n", write.Object, write.describe(o.Now))
	}
	out.WriteString("\n")
	o.writeNames(out, destination)
}

// writeInstallation says nothing of a webhook that is not installed.
func (o *Overview) writeInstallation(out *strings.Builder) {
	if o.IsInstalled {
		fmt.Fprintf(out, "Webhook: %s\n", o.describeWebhook())
	}
	if o.Webhook == "bypassed" {
		fmt.Fprintf(out, "         It judges nothing while the Namespace kube-system has the label %s.\n", rules.BypassLabel)
	}
	if o.Policy != DefaultPolicy {
		fmt.Fprintf(out, "Policy:  %s\n", o.Policy)
	}
	if len(o.Probed) > 0 {
		fmt.Fprintf(out, "Probed:  %s\n", strings.Join(o.Probed, ", "))
	}
}

// DefaultPolicy is the Policy of a cluster that has none installed.
const DefaultPolicy = "the defaults"

func (o *Overview) writeNames(out *strings.Builder, destination shell.Destination) {
	for _, names := range o.Names {
		names.writeTo(out, destination)
	}
}

func (o *Overview) writeServers(out *strings.Builder) {
	if len(o.Servers) == 0 {
		return
	}
	rows := []string{"NODE\tVERSION\tSTATE\tFIRST EXPIRY\tROLE"}
	isKubeadm := slices.Contains(o.Checked, rules.KubeadmConfig)
	if isKubeadm {
		rows[0] += "\tREPORT"
	}
	for _, server := range o.Servers {
		expiry := "unknown"
		if !server.Expires.IsZero() {
			expiry = server.Expires.Format(time.DateOnly)
		}
		row := strings.Join([]string{server.Name, server.Running, server.State, expiry, server.Role}, "\t")
		if server.Founder && isKubeadm {
			row += " (founder)"
		}
		if isKubeadm {
			row += "\t" + server.Report.describe(o.Now)
		}
		rows = append(rows, row)
	}
	writeTable(out, rows)
	out.WriteString("\n")
}

func (r *NodeReport) describe(now time.Time) string {
	if r == nil {
		return "none"
	}
	if !r.Counts {
		return "not current (dated " + r.Time.Format(time.DateOnly) + ")"
	}
	parts := []string{ago(r.Time, now), text.Count(r.Problems, "finding")}
	if r.SetAside > 0 {
		parts = append(parts, fmt.Sprintf("%d from before an edit", r.SetAside))
	}
	if r.Partial {
		parts = append(parts, "partial")
	}
	if r.Overdue {
		parts = append(parts, "overdue")
	}
	return strings.Join(parts, ", ")
}

func (o *Overview) describeWebhook() string {
	installed := o.Installation
	if installed == nil {
		return o.Webhook
	}
	parts := []string{o.Webhook}
	switch {
	case o.Answers:
		parts[0] = "answering"
	case installed.Pods != nil && installed.Pods.Ready == 0 && o.Webhook != "bypassed":
		parts[0] = "down"
	}
	if installed.Mode != "" {
		parts = append(parts, string(installed.Mode)+" mode")
	}
	if installed.Pods != nil {
		parts = append(parts, fmt.Sprintf("%d of %d pods ready", installed.Pods.Ready, installed.Pods.Wanted))
	}
	switch latch := installed.Latch; {
	case latch == nil:
	case *latch:
		parts = append(parts, "latch on")
	default:
		parts = append(parts, "latch off")
	}
	switch agent := installed.Agent; {
	case agent == nil:
	case agent.Wanted == 0:
		parts = append(parts, "agent off")
	default:
		parts = append(parts, fmt.Sprintf("agent on (%d of %d reporting)", agent.Ready, agent.Wanted))
	}
	return strings.Join(parts, ", ")
}

func (w LastWrite) describe(now time.Time) string {
	switch {
	case w.Manager == "":
		return "last writer unknown"
	case w.Time.IsZero():
		return "last written by " + w.Manager
	}
	return "last written by " + w.Manager + " " + ago(w.Time, now)
}

func ago(t, now time.Time) string { return duration.HumanDuration(max(now.Sub(t), 0)) + " ago" }

// lookedAt lists what a scan had to go by.
func (o *Overview) lookedAt() []string {
	seen := slices.Clone(o.Checked)
	add := func(format, noun string, has func(Server) bool) {
		if count := len(o.Servers) - len(slices.DeleteFunc(slices.Clone(o.Servers), has)); count > 0 {
			seen = append(seen, fmt.Sprintf(format, text.Count(count, noun)))
		}
	}
	add("%s", "Node", func(Server) bool { return true })
	add("the static pods of %s", "node", func(s Server) bool { return s.HasPods })
	add("the certificates of %s", "API server", func(s Server) bool { return s.Answered })
	add("%s", "node report", func(s Server) bool { return s.Report != nil && s.Report.Counts })
	return seen
}
