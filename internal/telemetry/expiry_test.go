package telemetry

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAShortLivedCertificateGetsAGaugeOnlyOnceItsRenewalIsOverdue(t *testing.T) {
	now := fixture.Founded
	for name, test := range map[string]struct {
		lifetime, left time.Duration
		server         facts.Server
		hasGauge       bool
	}{
		"OpenShift's, about to be renewed": {lifetime: 30, left: 15},
		"OpenShift's, overdue":             {lifetime: 30, left: 5, hasGauge: true},
		"one of a year":                    {lifetime: 365, left: 200, hasGauge: true},
		"k3s's":                            {30, 15, facts.Server{Version: "v1.34.3+k3s1"}, true},
		"kubeadm's":                        {30, 15, facts.Server{Pods: map[string]facts.Pod{"kube-apiserver": fixture.Pod(nil)}}, true},
	} {
		expires := now.Add(test.left * fixture.Day)
		served := &x509.Certificate{NotBefore: expires.Add(-test.lifetime * fixture.Day), NotAfter: expires}
		test.server.Answer = &facts.Answer{Served: []*x509.Certificate{served}}
		if got := expiryToWatch(test.server, now); got.Equal(expires) != test.hasGauge {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
