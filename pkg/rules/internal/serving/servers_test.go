package serving_test

import (
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/ruletest"
)

func TestDescribeWriter(t *testing.T) {
	for writer, want := range map[string]string{
		server1:                  "Server master01 (v1.33.13+rke2r1)",
		server2:                  "Server master02 (v1.33.13+rke2r2)",
		"rke2-supervisor@joiner": "Server joiner",
		"backup@master01":        "A write by backup@master01",
		"deploy":                 "A server",
		"":                       "This write",
	} {
		env := rule.Env{Writer: writer}
		mixed(&env)
		if got := ruletest.Judge(env, rules.FromSecret(signed()), rules.FromSecret(without(signed(), "localhost")))[0].Problem; !strings.HasPrefix(got, want+" drops") {
			t.Errorf("%q: got %q, want %q", writer, got, want)
		}
	}
}
