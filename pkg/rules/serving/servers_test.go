package serving

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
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
		if got := describeWriter(env); got != want {
			t.Errorf("%q: got %q, want %q", writer, got, want)
		}
	}
}
