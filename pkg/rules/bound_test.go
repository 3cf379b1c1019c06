package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
)

func TestANewDenialIsFoundBehindThousandsOfStoredOnes(t *testing.T) {
	var faulty strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&faulty, "%d_x,", i)
	}
	withSANs := func(names string) *rules.Object { return config(good + "apiServer: {certSANs: [" + names + "]}") }
	write := rules.Write{Stored: withSANs(faulty.String()), Proposed: withSANs(faulty.String() + "new_x")}
	results := rules.Evaluate(rules.DefaultPolicy(), write, threeMasters, time.Now())
	if len(results) >= 5000 || results[0].Action != rules.Deny || results[0].Value != "new_x" || results[1].Action == rules.Deny {
		t.Errorf("got %d results, starting with %v", len(results), results[:2].Worded())
	}
}
