package flags

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"etcd --a=1 --b 2 --c --d_e=x=y -f 3":                 "map[a:[1] b:[2] c:[true] d-e:[x=y] f:[3]]",
		"server --san a --san=b,c --empty= word":              "map[empty:[] san:[a b,c]]",
		"server --kube-apiserver-arg --v=2 --etcd-arg a=1 -x": "map[etcd-arg:[a=1] kube-apiserver-arg:[--v=2] x:[true]]",
	} {
		if got := fmt.Sprint(Parse(strings.Fields(line)).Dashed()); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestReading(t *testing.T) {
	f := Parse(strings.Fields("--on server --off false --again=0 --again --san a --san=b,c --x-arg --v=2 --x-arg profiling"))
	got := fmt.Sprint(f.IsOn("on"), f.IsOn("off"), f.IsOn("again"), f.IsOn("absent"), f.List("san"), f.Last("san"), f.Passed("x-arg"))
	if want := "true false true false [a b c]b,cmap[profiling:[true] v:[2]]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPassed(t *testing.T) {
	for line, want := range map[string]string{
		"--kubelet-arg a=2 --kubelet-arg a+=3 --kubelet-arg --a-=1":       "map[a:[1 2 3]]",
		"--kubelet-arg --feature-gates X=true --kubelet-arg --b --debug":  "map[b:[true] feature-gates:[X=true]]",
		"--kubelet-arg --feature-gates+ X=true":                           "map[feature-gates:[X=true]]",
		"--kubelet-arg --feature-gates=X=true word --kubelet-arg max_n=1": "map[feature-gates:[X=true] max-n:[1]]",
		"--kubelet-arg log_file=/a --kubelet-arg v=2":                     "map[v:[2]]",
	} {
		if got := fmt.Sprint(Parse(strings.Fields(line)).Passed("kubelet-arg")); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}
