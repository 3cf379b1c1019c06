package probe

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestOnlyOurOwnFindingIsAnAnswer(t *testing.T) {
	fixture.ExpectFinding(t, webhookNotAnswering, nil, &Outcome{Replies: []string{"would deny: a: [config-unreadable] b"}}, rule.Env{}, "", "")
	fixture.ExpectFinding(t, webhookNotAnswering, nil, &Outcome{Replies: []string{"[other-policy] no"}, Suspect: "No pod."}, rule.Env{}, rule.Deny, "not judging this object. No pod.")
}
