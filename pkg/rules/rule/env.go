package rule

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Env is all that a rule may know besides the object.
type Env struct {
	Facts facts.Facts
	// History is this Secret's. It may be nil.
	History *facts.History
	Now     time.Time
	// Writer is the field manager that makes this write, and User the user, if known.
	Writer, User string
	// Creating is true for a CREATE, and false for an update or for an object that is already stored.
	Creating bool
	// Inspecting is true for an object that is already stored, and false for a write.
	Inspecting bool
	// TakesBack is true if the write restores the version before the last edit, which no rule denied.
	TakesBack bool
	// UnseenEditAt is the time of a recent edit whose earlier version is unknown, or zero.
	UnseenEditAt time.Time
	// Latching is true while the latch weighs one of kubeadm's uploads.
	Latching bool
	// UpgradeTo is the minor of a coming upgrade, or zero.
	UpgradeTo uint
	Kubeadm   KubeadmPolicy
	Serving   ServingPolicy
}

// KubeadmPolicy is the kubeadm section of a policy.
type KubeadmPolicy struct {
	// DenyKubeadmWrites denies kubeadm's own writes too, although it cannot roll back.
	DenyKubeadmWrites bool `json:"denyKubeadmWrites"`
	// TrustFoundingNode accepts evidence from the cluster that a node-named file is on every node.
	TrustFoundingNode bool `json:"trustFoundingNode"`
	// SharedFiles are paths, or patterns as for path.Match, known to exist on every control-plane node.
	SharedFiles []string `json:"sharedFiles"`
}

// ServingPolicy is the serving section of a policy.
type ServingPolicy struct {
	// RequiredNames are names that servers need, besides those that their Nodes show.
	RequiredNames []string `json:"requiredNames"`
}
