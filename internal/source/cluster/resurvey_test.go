package cluster

import (
	"crypto/x509"
	"slices"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestAPartThatCannotBeReadKeepsItsLastGoodValueForAWhile(t *testing.T) {
	pods := map[string]map[string]facts.Pod{"cp1": {"etcd": fixture.Pod(nil)}}
	failed := func() *facts.Running {
		return &facts.Running{ServiceAddress: "fresh", Missed: map[facts.Evidence]string{facts.Pods: "HTTP 503"}}
	}
	var last lastGood
	last.fillIn(&facts.Running{Pods: pods, ServiceAddress: "old"}, fixture.Founded)
	for _, after := range []time.Duration{time.Minute, staleFor, staleFor + time.Second} {
		running := failed()
		stale := last.fillIn(running, fixture.Founded.Add(after))
		isKept := running.Pods != nil && running.Missed[facts.Pods] == "" && slices.Equal(stale, []facts.Evidence{facts.Pods})
		if isKept != (after <= staleFor) || running.ServiceAddress != "fresh" {
			t.Errorf("after %s: %+v, stale: %v", after, running, stale)
		}
	}
}

func TestAServerThatStopsAnsweringKeepsItsCertificateAndNotItsTokenKeys(t *testing.T) {
	var last lastGood
	answered := &facts.Answer{Served: []*x509.Certificate{fixture.NewCA("a").Cert}, TokenKeys: []string{"a"}}
	last.fillIn(&facts.Running{Answers: map[string]*facts.Answer{"cp1": answered}}, fixture.Founded)
	silent := map[string]*facts.Answer{"cp1": {Address: "192.0.2.1:6443", Failure: "unreachable"}}
	if cause, wereDialled := reachedNone(silent); cause != "unreachable" || !wereDialled {
		t.Errorf("reaching no server went unnoticed: %q", cause)
	}
	last.fillIn(&facts.Running{Answers: silent}, fixture.Founded.Add(time.Minute))
	if got := silent["cp1"]; got.Served == nil || got.TokenKeys != nil || got.Failure == "" {
		t.Errorf("got %+v", got)
	}
}
