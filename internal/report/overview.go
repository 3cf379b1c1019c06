package report

import (
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Overview is what scan says about a cluster besides its findings. Its text is safe to print.
type Overview struct {
	Servers []Server `json:"servers"`
	Webhook string   `json:"webhook"`
	Checked []string `json:"checked"`
	Unread  []string `json:"unread"`
}

// Server is one control-plane or etcd Node.
type Server struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Role    string `json:"role"`
	Founder bool   `json:"founder"`
}

func (o *Overview) writeTo(out *strings.Builder, target string) {
	if len(o.Servers) > 0 {
		rows := []string{"NODE\tVERSION\tROLE"}
		for _, server := range o.Servers {
			row := server.Name + "\t" + server.Version + "\t" + server.Role
			if server.Founder {
				row += " (founder)"
			}
			rows = append(rows, row)
		}
		writeTable(out, rows)
		out.WriteString("\n")
	}

	fmt.Fprintf(out, "Webhook: %s", o.Webhook)
	if o.Webhook == "bypassed" {
		fmt.Fprintf(out, " (to end that: kubectl%s label namespace kube-system %s-)", target, rules.BypassLabel)
	}
	fmt.Fprintf(out, "\nChecked: %s\n", strings.Join(o.Checked, ", "))
	if len(o.Unread) > 0 {
		fmt.Fprintf(out, "Could not read (forbidden): %s\n", strings.Join(o.Unread, ", "))
	}
	out.WriteString("\n")
}
