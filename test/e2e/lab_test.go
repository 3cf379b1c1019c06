package e2e

import (
	"testing"

	"github.com/certlatch/certlatch/test/lab"
)

// The k3s servers of all tests share one host, and each listens only some time after it got its address.
func TestTheLabGivesNoAddressTwice(t *testing.T) {
	host, seen := lab.NewHost(), map[string]bool{}
	for range 2000 {
		address := lab.NewAddressOn(t, host)
		if seen[address] {
			t.Fatalf("%s was given twice", address)
		}
		seen[address] = true
	}
}
