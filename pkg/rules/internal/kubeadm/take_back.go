package kubeadm

import (
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// mayTakeBack reports whether a write is, or may be, the way back from the last edit.
//
// A webhook that started after that edit does not know what it replaced. The API servers do, because they go on
// running with the earlier value. So the write may be the way back unless one of them is seen to run otherwise.
func mayTakeBack(env rule.Env, runsAsProposed func(facts.Pod) bool) bool {
	if env.UnseenEditAt.IsZero() {
		return env.TakesBack
	}
	runsOtherwise := func(pod facts.Pod) bool { return !runsAsProposed(pod) }
	return env.Facts.CouldNotRead(facts.Pods) || knowsPods(env.Facts) && !anyAPIServer(env.Facts, runsOtherwise)
}

// wasReportedAtUnseenEdit reports whether reports that have lapsed since showed a file on every node at that time.
func wasReportedAtUnseenEdit(file string, o owner, env rule.Env) bool {
	if env.UnseenEditAt.IsZero() {
		return false
	}
	env.Now = env.UnseenEditAt
	return reportsOn(file, env).onEveryNode(o)
}
