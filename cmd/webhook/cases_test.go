package main

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
)

type kubeadmCase struct {
	ID, Founder, Writer, New, Expect, Why string
	Old                                   *string
	Nodes                                 []struct {
		Name, IP, Version string
		ControlPlane      bool
	}
}

// cluster dates the founder before cluster-info, and every other Node after it.
func (c kubeadmCase) cluster() []byte {
	start := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	items := []any{corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: "cluster-info", CreationTimestamp: metav1.NewTime(start.Add(30 * time.Second))},
	}}
	for i, n := range c.Nodes {
		node := fixture.ControlPlaneNode(n.Name, 0, n.Version)
		node.Status.Addresses[0].Address, node.CreationTimestamp.Time = n.IP, start
		if n.Name != c.Founder {
			node.CreationTimestamp.Time = start.Add(time.Duration(i+1) * time.Minute)
		}
		if !n.ControlPlane {
			node.Labels = nil
		}
		items = append(items, node)
	}
	return fixture.JSON(map[string]any{"kind": "List", "items": items})
}

func TestKubeadmCases(t *testing.T) {
	var cases []kubeadmCase
	for _, file := range []string{"kubeadm-cases.json", "kubeadm-field-cases.json"} {
		var more []kubeadmCase
		if err := json.Unmarshal(fixture.Must(os.ReadFile("testdata/"+file)), &more); err != nil || len(more) == 0 {
			t.Fatal("no cases:", err)
		}
		cases = append(cases, more...)
	}
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			args := []string{"check", "-", "-o", "json", "--as", c.Writer, "--cluster", save(t, c.cluster())}
			if c.Old != nil {
				args = append(args, "--old", save(t, fixture.JSON(fixture.KubeadmConfig(*c.Old))))
			}
			code, output := certlatch(fixture.JSON(fixture.KubeadmConfig(c.New)), args...)
			var got struct{ Verdict string }
			if err := json.Unmarshal([]byte(output), &got); err != nil || got.Verdict != c.Expect || (code == 1) != (c.Expect == "deny") {
				t.Errorf("want %s, because: %s\ngot exit %d: %s", c.Expect, c.Why, code, output)
			}
		})
	}
}
