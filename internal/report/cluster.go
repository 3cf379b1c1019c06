package report

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/certlatch/certlatch/internal/cluster"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Cluster is what scan says about a cluster besides its findings.
type Cluster struct {
	Servers []Server             `json:"servers"`
	Webhook cluster.WebhookState `json:"webhook"`
	Checked []string             `json:"checked"`
	Unread  []string             `json:"unread"`
}

// Server is one control-plane or etcd Node.
type Server struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Role    string `json:"role"`
	Founder bool   `json:"founder"`
}

// NewCluster summarises a survey.
func NewCluster(survey *cluster.Survey) *Cluster {
	summary := &Cluster{Servers: []Server{}, Webhook: survey.Webhook, Unread: append([]string{}, survey.Forbidden...)}
	for _, node := range survey.Facts.Servers() {
		server := Server{node.Name, text.Line(node.Version), "etcd", node.Name == survey.Facts.Founder()}
		if node.ControlPlane {
			server.Role = "control-plane"
		}
		summary.Servers = append(summary.Servers, server)
	}
	for _, object := range survey.Objects {
		summary.Checked = append(summary.Checked, object.Name)
	}
	return summary
}

func (c *Cluster) writeTo(out *strings.Builder) {
	if len(c.Servers) > 0 {
		rows := []string{"NODE\tVERSION\tROLE"}
		for _, server := range c.Servers {
			row := server.Name + "\t" + server.Version + "\t" + server.Role
			if server.Founder {
				row += " (founder)"
			}
			rows = append(rows, row)
		}
		writeTable(out, rows)
		out.WriteString("\n")
	}

	fmt.Fprintf(out, "Webhook: %s", c.Webhook)
	if c.Webhook == cluster.WebhookBypassed {
		fmt.Fprintf(out, " (to end that: kubectl label namespace kube-system %s-)", rules.BypassLabel)
	}
	fmt.Fprintf(out, "\nChecked: %s\n", strings.Join(c.Checked, ", "))
	if len(c.Unread) > 0 {
		fmt.Fprintf(out, "Could not read (forbidden): %s\n", strings.Join(c.Unread, ", "))
	}
	out.WriteString("\n")
}

func writeTable(out *strings.Builder, rows []string) {
	// Writes to a strings.Builder cannot fail.
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n"))
	_ = table.Flush()
}
