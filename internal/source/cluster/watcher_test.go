package cluster

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
)

func TestAPanicOnAStoredObjectIsReportedAndSurvived(t *testing.T) {
	var reported any
	read := surviving(rules.FromSecret, func(value any) { reported = value })
	if object := read(nil); object != nil || reported == nil {
		t.Errorf("got %v, reported %v", object, reported)
	}
}
