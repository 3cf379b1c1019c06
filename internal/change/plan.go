// Package change plans the repairs that a scan's findings have, applies them, and says how to undo them.
package change

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// plan is the change to one object. The rules have found its repairs safe.
type plan struct {
	object rules.Ref
	// read is the object as the plan was made for it.
	read    *metav1.ObjectMeta
	repairs []rule.Repair
	// patch and undo are JSON patches. undo holds no key, and so is empty where it would have to.
	patch, undo []operation
	// undoTokens are the overrides that let the fault back in.
	undoTokens []string
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string  `json:"op"`
	Path  string  `json:"path"`
	Value *string `json:"value,omitempty"`
}

// plansFor returns one plan for each object with a known repair.
func plansFor(s *scan.Scan) ([]*plan, error) {
	var plans []*plan
	if s.KubeadmConfig != nil {
		p, err := forConfigMap(s.KubeadmConfig, s.Results)
		if err != nil {
			return nil, fmt.Errorf("cannot repair %s: %w", rules.KubeadmConfig, err)
		}
		plans = append(plans, p)
	}
	for _, secret := range s.Secrets {
		plans = append(plans, forSecret(secret, s.Results))
	}
	return slices.DeleteFunc(plans, func(p *plan) bool { return len(p.patch) == 0 }), nil
}

// restsOnAGuess says why the plans may not be written, or is nil. The rules have already refused what rests on cluster-info.
func restsOnAGuess(s *scan.Scan) error {
	isAboutAFile := func(r rules.Result) bool {
		return r.Object.Kind == rules.KindConfigMap && r.Field == kubeadmconfig.CertFileField
	}
	switch {
	case s.PolicyIsAGuess:
		return errors.New("the installed policy could not be read, and it may say that nothing is wrong; give it with --policy")
	case s.Facts.Missed(facts.Nodes) != "" && slices.ContainsFunc(s.Results, isAboutAFile):
		return errors.New("the Nodes could not be read (forbidden), so nothing shows which files they have")
	}
	return nil
}

// newPlan collects the repairs of all results but those that an override says to keep.
func newPlan(ref rules.Ref, meta *metav1.ObjectMeta, results rules.Results) *plan {
	p, tokens := &plan{object: ref, read: meta}, sets.New[string]()
	for _, result := range results.On(ref) {
		if result.Waiver == rules.Overridden {
			continue
		}
		tokens.Insert(result.Override)
		for _, repair := range []rule.Repair{result.Repair, result.PairedRepair} {
			if repair.Field != "" && !slices.Contains(p.repairs, repair) {
				p.repairs = append(p.repairs, repair)
			}
		}
	}
	p.undoTokens = sets.List(tokens.Delete(""))
	return p
}

const textPath = "/data/" + kubeadmconfig.Key

// forConfigMap plans the repair of the etcd pair.
func forConfigMap(stored *corev1.ConfigMap, results rules.Results) (*plan, error) {
	p := newPlan(rules.Ref{Kind: rules.KindConfigMap, Name: stored.Name}, &stored.ObjectMeta, results)
	if len(p.repairs) == 0 {
		return p, nil
	}
	paths := map[string]string{}
	for _, repair := range p.repairs {
		paths[repair.Field] = repair.To
	}
	before := stored.Data[kubeadmconfig.Key]
	after, err := kubeadmconfig.SetEtcdPair(before, paths[kubeadmconfig.CertFileField], paths[kubeadmconfig.KeyFileField])
	if err != nil {
		return nil, err
	}

	p.patch = []operation{{"replace", textPath, &after}}
	if !mayHoldKey(before) {
		// The test keeps an undo from also undoing what came later, such as an upgrade.
		p.undo = []operation{{"test", textPath, &after}, {"replace", textPath, &before}}
	}
	return p, nil
}

var imageDigest, comment = regexp.MustCompile(`@sha256:[0-9a-f]{64}`), regexp.MustCompile(`#.*`)

func mayHoldKey(document string) bool {
	for field, values := range kubeadmconfig.Settings(document) {
		if text.IsSecret(field, strings.Join(values, ",")) {
			return true
		}
	}
	// Settings has neither the fields that kubeadm ignores nor the comments.
	for _, ignored := range kubeadmconfig.Read(document).Ignored {
		if text.IsSecret(ignored.Field, "") {
			return true
		}
	}
	return slices.ContainsFunc(comment.FindAllString(document, -1), func(line string) bool { return text.IsSecret(line, line) }) ||
		text.MayBeKey(imageDigest.ReplaceAllString(document, ""))
}

// forSecret plans the removal of invalid names.
func forSecret(stored *metav1.ObjectMeta, results rules.Results) *plan {
	p := newPlan(rules.Ref{Kind: rules.KindSecret, Name: stored.Name}, stored, results)
	for _, key := range slices.Sorted(maps.Keys(namesOf(stored))) {
		name := stored.Annotations[key]
		if !slices.ContainsFunc(p.repairs, func(repair rule.Repair) bool { return repair.From == text.WithoutKey(name) }) {
			continue
		}
		p.patch = append(p.patch, operation{Op: "remove", Path: annotationPath(key)})
		if !text.MayBeKey(name) {
			p.undo = append(p.undo, operation{"add", annotationPath(key), &name})
		}
	}
	if len(p.undo) < len(p.patch) {
		p.undo = nil
	}
	return p
}

// The API server allows no tilde in a key, so the slash is all that needs escaping.
func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// namesOf returns the annotations that hold a serving Secret's names.
func namesOf(meta *metav1.ObjectMeta) map[string]string {
	names := maps.Clone(meta.Annotations)
	maps.DeleteFunc(names, func(key, _ string) bool { return !strings.HasPrefix(key, rules.NamePrefix) })
	return names
}
