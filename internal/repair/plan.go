// Package repair turns the repairs in the results on a stored object into a patch, and the patch that undoes it.
package repair

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/pkg/rules/serving"
)

// Plan is the change to one object.
type Plan struct {
	Object  rules.Ref
	Repairs []rule.Repair
	// Patch and Undo are JSON patches. Undo holds no key, and so is empty where it would have to.
	Patch, Undo []Operation
	// overrides is the object's annotation now, and undoTokens are what lets the fault back in.
	overrides  string
	undoTokens []string
}

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string  `json:"op"`
	Path  string  `json:"path"`
	Value *string `json:"value,omitempty"`
}

// newPlan collects the repairs of all results but those that an override says to keep.
func newPlan(ref rules.Ref, meta *metav1.ObjectMeta, results rules.Results) *Plan {
	plan := &Plan{Object: ref, overrides: meta.Annotations[rules.OverrideAnnotation]}
	tokens := sets.New[string]()
	for _, result := range results {
		if result.Object != ref || result.Waiver == rules.Overridden {
			continue
		}
		tokens.Insert(result.Override)
		for _, repair := range []rule.Repair{result.Repair, result.PairedRepair} {
			if repair.Field != "" && !slices.Contains(plan.Repairs, repair) {
				plan.Repairs = append(plan.Repairs, repair)
			}
		}
	}
	plan.undoTokens = sets.List(tokens.Delete(""))
	return plan
}

// ForConfigMap plans the repair of the etcd pair. It returns nil if none is known.
func ForConfigMap(stored *corev1.ConfigMap, results rules.Results) (*Plan, error) {
	plan := newPlan(rules.Ref{Kind: rules.KindConfigMap, Name: stored.Name}, &stored.ObjectMeta, results)
	if len(plan.Repairs) == 0 {
		return nil, nil
	}
	paths := map[string]string{}
	for _, repair := range plan.Repairs {
		paths[repair.Field] = repair.To
	}
	before := stored.Data[kubeadmconfig.Key]
	if text.WithoutKey(before) != before {
		return nil, errors.New("its text holds key material, which fix will not copy to a file; remove that first")
	}
	after, err := kubeadmconfig.SetEtcdPair(before, paths[kubeadmconfig.CertFileField], paths[kubeadmconfig.KeyFileField])
	if err != nil {
		return nil, err
	}

	const path = "/data/" + kubeadmconfig.Key
	plan.Patch = []Operation{{"replace", path, &after}}
	// The test keeps an undo from also undoing what came later, such as an upgrade.
	plan.Undo = []Operation{{"test", path, &after}, {"replace", path, &before}}
	return plan, nil
}

// ForSecret plans the removal of invalid names. It returns nil if there are none.
func ForSecret(stored *metav1.ObjectMeta, results rules.Results) *Plan {
	plan := newPlan(rules.Ref{Kind: rules.KindSecret, Name: stored.Name}, stored, results)
	for _, key := range slices.Sorted(maps.Keys(stored.Annotations)) {
		name := stored.Annotations[key]
		isInvalid := slices.ContainsFunc(plan.Repairs, func(repair rule.Repair) bool { return repair.From == text.WithoutKey(name) })
		if !strings.HasPrefix(key, serving.NamePrefix) || !isInvalid {
			continue
		}
		// The API server allows no tilde in a key, so the slash is all that needs escaping.
		path := "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
		plan.Patch = append(plan.Patch, Operation{Op: "remove", Path: path})
		if !text.MayBeKey(name) {
			plan.Undo = append(plan.Undo, Operation{"add", path, &name})
		}
	}
	if len(plan.Patch) == 0 {
		return nil
	}
	if len(plan.Undo) < len(plan.Patch) {
		plan.Undo = nil
	}
	return plan
}

// PatchAt returns the patch, made to fail with a conflict unless the object is at this resourceVersion.
func (p *Plan) PatchAt(resourceVersion string) []Operation {
	return append([]Operation{{"replace", "/metadata/resourceVersion", &resourceVersion}}, p.Patch...)
}
