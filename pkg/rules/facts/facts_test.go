package facts

import (
	"testing"
	"time"
)

func TestFounder(t *testing.T) {
	start := time.Now()
	servers := []Server{
		{Name: "c", ControlPlane: true, Created: start},
		{Name: "b", ControlPlane: true, Created: start},
		{Name: "a", ControlPlane: true, Created: start.Add(time.Minute)},
		{Name: "etcd-only", Created: start.Add(-time.Minute)},
	}
	for name, test := range map[string]struct {
		founded time.Time
		founder string
		gone    bool
	}{
		"no cluster-info":  {time.Time{}, "b", false},
		"the same second":  {start, "b", false},
		"within the hour":  {start.Add(time.Hour), "b", false},
		"too long before":  {start.Add(time.Hour + time.Second), "", false},
		"all joined later": {start.Add(-time.Second), "", true},
	} {
		if facts := NewFacts(servers, test.founded); facts.Founder() != test.founder || facts.FounderGone() != test.gone {
			t.Errorf("%s: founder %q, gone %t", name, facts.Founder(), facts.FounderGone())
		}
	}
}

func TestNodeAt(t *testing.T) {
	one := Server{Name: "cp.dc1.example.com", Addresses: []string{"2001:db8::1", "198.51.100.1"}}
	facts := NewFacts([]Server{one, one, {Name: "cp.dc2.example.com", Addresses: []string{"198.51.100.1"}}, {Name: "192.0.2.7"}, {Name: "solo.example.com"}}, time.Time{})
	for host, want := range map[string]string{
		"CP.dc1.example.com": one.Name, "2001:DB8:0::1": one.Name, "solo": "solo.example.com", "cp": "", "198.51.100.1": "", "192": "",
	} {
		if got := facts.NodeAt(host); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
	if len(facts.Servers()) != 4 {
		t.Error("a Node with two role labels counts twice")
	}
}
