package serving_test

import (
	"fmt"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestSANBloat(t *testing.T) {
	var more []string
	for n := len(fixture.Names()); n <= 100; n++ {
		more = append(more, fmt.Sprint("host", n))
	}
	testRule(t, "serving-san-bloat", []write{
		{name: "100", proposed: signed(more[1:]...)},
		{name: "101", proposed: signed(more...), want: rule.Warn, says: "101"},
	})
}
