package remedy

import (
	"cmp"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// Note is a fixed hint, or what not to do. It changes nothing, so it is always safe.
type Note struct{ says string }

func (Note) refusal(*Situation) string { return "" }
func (n Note) words(*Situation) string { return n.says }

// Keep takes back the edit that is being judged, or a part of it. What is stored stays.
type Keep struct{ What string }

func (Keep) refusal(*Situation) string { return "" }
func (k Keep) words(*Situation) string { return "Keep " + k.What + "." }

// Respell is the reader's hint on how to write a text that it could not take.
type Respell kubeadmconfig.Problem

func (Respell) refusal(*Situation) string { return "" }
func (r Respell) words(*Situation) string { return r.Advice }

// Publish asks for the reports of some nodes, or of every control-plane node if it names none.
type Publish []string

func (Publish) refusal(*Situation) string { return "" }
func (p Publish) words(*Situation) string {
	return "To be sure, run certlatch preflight --publish on " + cmp.Or(text.List(p), "each control-plane node") + "."
}
