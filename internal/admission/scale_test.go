package admission

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

// BenchmarkScale sends updates at the usual size and at ten times the names, arguments and control-plane nodes.
func BenchmarkScale(b *testing.B) {
	for _, workload := range []string{"kubeadm-config", "k3s-serving"} {
		for _, scale := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", workload, scale), func(b *testing.B) {
				var names []string
				for n := 1; n <= 3*scale; n++ {
					names = append(names, fmt.Sprintf("master%02d", n))
				}
				known := fixture.Facts(names...)
				h := newHandler(rules.Enforce)
				h.watcher = knowing{h.watcher, func() facts.Facts { return known }}

				reviews := fixture.Workload(workload, 100, scale)
				for i := 0; b.Loop(); i++ {
					if answer := post(h, reviews[i%len(reviews)].Body); answer.Code != http.StatusOK {
						b.Fatal(answer.Body)
					}
				}
			})
		}
	}
}
