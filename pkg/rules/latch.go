package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// LatchPlan is what the latch does with a write. It is zero if the latch has nothing to say.
type LatchPlan struct {
	// Repairs keep the stored key pair: the certificate's edit, then the key's. There are none if it is not kept.
	Repairs []rule.Repair
	// Reason says why the key pair is kept or why not, in sentences that are safe to print.
	Reason string
}

// PlanLatch decides whether to keep the stored etcd key pair in one of kubeadm's own updates. It does so if a rule
// objects to the uploaded key pair, and the stored one is both safe and the better of the two.
// Without the Nodes it leaves the write alone. The policy's mode plays no part.
func PlanLatch(policy Policy, write Write, known facts.Facts, now time.Time) LatchPlan {
	if write.Operation() != "UPDATE" || write.Ref().Kind != KindConfigMap || !write.Writer.isKubeadm() {
		return LatchPlan{}
	}
	repairs := kubeadm.KeepPair(write.Stored.configMap, write.Proposed.configMap)
	if len(repairs) == 0 || len(known.ControlPlane()) == 0 {
		return LatchPlan{}
	}

	l := newLatch(policy, write, known, now)
	l.kept = l.uploaded.WithEtcdPair(repairs[0].To, repairs[1].To)
	denial, isDenied := l.denialOfUpload()
	if !isDenied {
		return LatchPlan{}
	}
	if objection := l.objectionToKeeping(); objection != "" {
		return LatchPlan{Reason: text.Line(objection + " certlatch scan says what to do now.")}
	}
	// The sentence ends on the token, with no full stop that could be copied along.
	override := " To let kubeadm store the uploaded one, annotate " + OverrideAnnotation + "=" + denial.AnnotationValue()
	return LatchPlan{Repairs: repairs, Reason: text.Line(denial.Problem + override)}
}

// latch weighs one upload.
type latch struct {
	*evaluation
	stored, uploaded *kubeadmconfig.Config
	// kept is the upload with the stored key pair in it.
	kept *kubeadmconfig.Config
}

func newLatch(policy Policy, write Write, known facts.Facts, now time.Time) *latch {
	policy.Mode = Enforce
	l := &latch{evaluation: newEvaluation(policy, known, now), stored: write.Stored.config(), uploaded: write.Proposed.config()}
	l.object, l.env.Latching = write.Ref(), true
	l.overrides = slices.Concat(write.Stored.overrides, write.Proposed.overrides)
	l.setEditCheck(l.stored, l.uploaded, write.Stored.Written)
	l.editCheck.InUse = l.uploaded
	return l
}

// judge runs the rules on a configuration that replaces the stored one, without the waiver for kubeadm.
func (l *latch) judge(config *kubeadmconfig.Config) Results {
	return run(l.evaluation, kubeadmRules, kubeadm.Holding(l.stored), kubeadm.Holding(config))
}

func (l *latch) denialOfUpload() (denial Result, isDenied bool) {
	for _, result := range l.judge(l.uploaded) {
		if result.info.Latches && result.Action == Deny && isAboutThePair(result.Field) {
			return result, true
		}
	}
	return Result{}, false
}

// objectionToKeeping says why the stored key pair must not be kept. It is empty if it may.
func (l *latch) objectionToKeeping() string {
	if objection := l.editCheck.Keeps(l.kept, l.env.Facts, l.env.Now); objection != "" {
		return objection
	}
	if kubeadm.HasUnprovenPair(l.kept, l.env) {
		return "no API server runs with it, and nothing shows that the nodes have it."
	}
	if !l.storedPairIsBetter() {
		return "nothing shows that more nodes have the stored key pair than the uploaded one."
	}
	return ""
}

// storedPairIsBetter goes by evidence where that decides, and otherwise by the names of the files.
func (l *latch) storedPairIsBetter() bool {
	if kubeadm.HasSoundPair(l.uploaded, l.env) {
		return kubeadm.HasSoundPair(l.kept, l.env)
	}
	withStored, storedIsDoubted := l.nodesWith(l.kept)
	withUploaded, _ := l.nodesWith(l.uploaded)
	// Any node-named key pair works on one node, so that much decides nothing.
	if storedIsDoubted || withStored > max(withUploaded, 1) {
		return withStored > withUploaded
	}
	return kubeadm.HasSoundPair(l.kept, l.env) || l.storedNameIsLikelier()
}

// nodesWith counts the nodes on which a configuration's key pair is known to work.
// isDoubted is true if something speaks against it on any node.
func (l *latch) nodesWith(config *kubeadmconfig.Config) (count int, isDoubted bool) {
	for _, standing := range l.editCheck.Standings(config, l.env.Facts, l.env.Now) {
		if standing.Works() {
			count++
		}
		if standing.Doubt != "" {
			isDoubted = true
		}
	}
	return count, isDoubted
}

// storedNameIsLikelier reports whether the stored key pair is likelier to be the one that kubeadm join copied.
func (l *latch) storedNameIsLikelier() bool {
	known := l.env.Facts
	owner := known.Server(kubeadm.NodeNamedIn(l.kept.External.CertFile, known))
	uploader := known.Server(kubeadm.NodeNamedIn(l.uploaded.External.CertFile, known))
	switch {
	case known.HasClusterInfo() && known.Founder() != "":
		return !l.storedPairIsDenied()
	case owner.Name == "":
		// It has a shared name, or that of a founder that is gone.
		return true
	case !known.HasClusterInfo():
		// Any Node may have been the founder.
		return false
	case known.FounderGone():
		// A founder whose Node was created again is the younger of the two.
		return uploader.Name == "" || !uploader.Created.After(owner.Created)
	}
	return owner.Created.Before(uploader.Created)
}

func (l *latch) storedPairIsDenied() bool {
	return slices.ContainsFunc(l.judge(l.kept), func(result Result) bool {
		return result.Waiver == AlreadyStored && isAboutThePair(result.Field)
	})
}
