package releases

import (
	"slices"
	"testing"
)

func TestTheTableCanBeSearchedAndEndsAtNewest(t *testing.T) {
	var last uint
	for list, entries := range load().lists {
		for i, e := range entries {
			if i > 0 && entries[i-1].Name >= e.Name {
				t.Errorf("%v: %s is out of order", list, e.Name)
			}
			if e.Until != 0 && e.Until <= max(e.Since, e.LockedSince) {
				t.Errorf("%v: %+v ends too early", list, e)
			}
			last = max(last, e.Since, e.Until, e.LockedSince)
		}
	}
	if last != Newest {
		t.Errorf("the last change is in 1.%d, but Newest is %d", last, Newest)
	}
}

func TestEverySuccessorExistsOnBothSidesOfTheRemoval(t *testing.T) {
	for list, entries := range load().lists {
		for _, e := range entries {
			if e.Successor == "" || list.component == "etcd" {
				continue
			}
			if next, found := Lookup(list.component, list.kind, e.Successor); !found || !next.Has(e.Until-1) || !next.Has(e.Until) {
				t.Errorf("%v: %+v is followed by %+v", list, e, next)
			}
		}
	}
}

func TestOnlyPackagedReleasesWereRun(t *testing.T) {
	var notRun []uint
	for minor := uint(22); minor <= Newest; minor++ {
		if _, run := Run(minor); !run {
			notRun = append(notRun, minor)
		}
	}
	if !slices.Equal(notRun, []uint{26, 27, 28, 35, 36, 37}) {
		t.Errorf("not run: %v. If that is right, say so in CONTRIBUTING.md", notRun)
	}
}

func TestKubeadmStoresWhatTheNextOneReads(t *testing.T) {
	for minor := uint(20); minor <= Newest; minor++ {
		if span, _ := APIVersion(StoredAPIVersion(minor)); !span.Has(minor) || !span.Has(minor+1) {
			t.Errorf("1.%d stores %s, which is read in %+v", minor, StoredAPIVersion(minor), span)
		}
	}
}

func TestRecordsWildcards(t *testing.T) {
	for version, want := range map[string]bool{
		"v1.32.13+rke2r2": false, "v1.33.13+rke2r1": false, "v1.33.13+rke2r2": true, "v1.33.14+rke2r1": true, "v1.34.9+rke2r3": false,
		"v1.34.10+rke2r1": true, "v1.37.0+rke2r1": true, "v1.35.7+k3s1": false, "v1.36.2+k3s1": false, "v1.36.3+k3s1": true, "": false,
		"v1.34.9+k3s1": false, "v1.34.10+k3s1": true, "v1.37.0+k3s1": true,
	} {
		if got := RecordsWildcards(version); got != want {
			t.Errorf("%s: got %t", version, got)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		Lookup("kube-apiserver", Gate, "NodeSwap")
	}
}
