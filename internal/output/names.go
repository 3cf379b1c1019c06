package output

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/internal/model/shell"
)

// Names are those on one serving Secret.
type Names struct {
	Object string `json:"object"`
	Names  []Name `json:"names"`
	// Prune holds the annotations that nothing known needs, unless WhyNotPrune says why they should stay for now.
	Prune       []string `json:"prune,omitempty"`
	WhyNotPrune string   `json:"whyNotPrune,omitempty"`
	// ResourceVersion is that of the Secret as it was read.
	ResourceVersion string `json:"-"`
}

// Name has an empty Need if nothing known needs it.
type Name struct {
	Name          string `json:"name"`
	Need          string `json:"need"`
	InCertificate bool   `json:"inCertificate"`
}

func (n Names) writeTo(out *strings.Builder, destination shell.Destination) {
	rows := []string{"NAME IN " + n.Object + "\tSIGNED\tWHY"}
	for _, name := range n.Names {
		signed := "no"
		if name.InCertificate {
			signed = "yes"
		}
		rows = append(rows, name.Name+"\t"+signed+"\t"+cmp.Or(name.Need, "nothing known needs it"))
	}
	writeTable(out, rows)
	out.WriteString("\n")

	switch {
	case n.WhyNotPrune != "":
		fmt.Fprintf(out, "Do not prune now: %s.\n\n", n.WhyNotPrune)
	case len(n.Prune) == 0:
		out.WriteString("There is nothing to prune.\n\n")
	default:
		var removals []string
		for _, key := range n.Prune {
			removals = append(removals, key+"-")
		}
		secret, _ := shell.GuardedNamed(n.Object)
		out.WriteString("Make sure that no client, and no server without a Node, uses the others. To prune them:\n  ")
		out.WriteString(destination.Annotate(secret, n.ResourceVersion, removals...))
		out.WriteString("\n\nThe certificate keeps them until a server next signs it: for a new name, a renewal or a rotation.\n\n")
	}
}
