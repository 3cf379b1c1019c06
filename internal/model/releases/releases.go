// Package releases knows what each release of Kubernetes, kubeadm, etcd, k3s and RKE2 has.
// A release is named by its minor: 34 is Kubernetes 1.34, and for etcd 6 is 3.6.
//
// An old table may miss a fault, and must never report a false one. So for a release after Newest, what was removed
// stays removed, and no name counts as unknown.
package releases

// Oldest and Newest are the first and the last minor of Kubernetes that are known.
const (
	Oldest = 22
	Newest = 37
)

// Span is the minors that have something: from Since, and up to but not including Until. Zero leaves that end open.
type Span struct{ Since, Until uint }

// Has reports whether the minor is in the span.
func (s Span) Has(minor uint) bool { return minor >= s.Since && !s.EndedBy(minor) }

// EndedBy reports whether the minor comes after the span.
func (s Span) EndedBy(minor uint) bool { return s.Until != 0 && minor >= s.Until }

// MayManage reports whether a kubeadm in the span may manage a cluster of that minor.
// Each manages its own and the one before, so a new field or value can be stored one minor early.
func (s Span) MayManage(minor uint) bool { return s.Has(minor) || s.Has(minor+1) }
