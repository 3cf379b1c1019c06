package output

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func outcomeOf(text string) Outcome {
	write := rules.Write{Proposed: rules.FromConfigMap(fixture.KubeadmConfig(text))}
	return Of(rules.Evaluate(rules.DefaultPolicy(), write, rules.Cluster{Facts: fixture.Facts("master01", "master02", "master03")}, time.Now()))
}

func TestTwoDenialsHaveOverridesThatAddUp(t *testing.T) {
	outcome := outcomeOf(fixture.Kubespray("master03") + "apiServer: {extraArgs: {bind-address: 192.0.2.11}}")
	outcome.Destination = shell.Destination{Kubeconfigs: []string{"/home/ops/.kube/config"}, Context: "shop"}
	var out strings.Builder
	if err := Text(&out, outcome); err != nil {
		t.Fatal(err)
	}
	fixture.ExpectGolden(t, "two-denials", out.String())
}

func TestJSONKeepsBothHalvesOfAPairAndTheAdviceApart(t *testing.T) {
	outcome := outcomeOf(fixture.Kubespray("master03"))
	outcome.NotChecked = []rule.NotChecked{{Subject: "master04", Reason: "a\nb", Remedy: "c"}}
	var out strings.Builder
	var got struct {
		Findings   []struct{ Field, Message, Advice string }
		NotChecked []map[string]string
	}
	if JSON(&out, outcome) != nil || json.Unmarshal([]byte(out.String()), &got) != nil || len(got.Findings) != 2 || got.NotChecked[0]["reason"] != "a b" {
		t.Fatal(out.String())
	}
	for _, finding := range got.Findings {
		if !strings.HasPrefix(finding.Advice, "Use ") || !strings.Contains(finding.Message, ". "+finding.Advice+" To allow it anyway") {
			t.Errorf("got %+v", finding)
		}
	}
}
