package flags

import (
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// klogFlags left Kubernetes in 1.26, and still work in --kubelet-arg and --kube-proxy-arg. RKE2 applies them itself
// and does not pass them to the kubelet, and k3s runs kube-proxy in its own process, which has them.
var klogFlags = []string{
	"add-dir-header", "alsologtostderr", "log-backtrace-at", "log-dir", "log-file", "log-file-max-size",
	"logtostderr", "one-output", "skip-headers", "skip-log-headers", "stderrthreshold",
}

// Passed returns the flags that k3s or RKE2 hands to a component through an option such as --kube-apiserver-arg.
// There name+=value appends to the earlier values of that name, and name-=value goes in front of them.
func (f Flags) Passed(option string) Flags {
	passed := Flags{}
	for _, argument := range f[option] {
		written, value, hasValue := strings.Cut(strings.TrimLeft(argument, "-"), "=")
		if !hasValue {
			value = bare
		}
		value = text.WithoutKey(value)
		name := strings.ReplaceAll(strings.TrimRight(written, "+-"), "_", "-")
		switch {
		case slices.Contains(klogFlags, name) && (option == "kubelet-arg" || option == "kube-proxy-arg"):
		case strings.HasSuffix(written, "-"):
			passed[name] = slices.Insert(passed[name], 0, value)
		default:
			passed[name] = append(passed[name], value)
		}
	}
	return passed
}
