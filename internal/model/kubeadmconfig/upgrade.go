package kubeadmconfig

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

var targetVersion = regexp.MustCompile(`^v?1\.([1-9][0-9]{0,2})(\.[0-9]{1,4}([-+][0-9A-Za-z.+-]+)?)?$`)

// ErrNoNext is for the target "next" where the current release is unknown.
var ErrNoNext = errors.New(
	"the next release is unknown, because kubernetesVersion is not a version number; name the target, as in 1.34")

// Target returns the minor that an upgrade goes to, from "next" or a version such as 1.34 or v1.34.3.
// It may be that of the current version, and may be beyond releases.Newest.
func Target(to, currentVersion string) (minor uint, err error) {
	configured, known := Minor(currentVersion)
	if to == "next" {
		if !known {
			return 0, ErrNoNext
		}
		return configured + 1, nil
	}

	match := targetVersion.FindStringSubmatch(to)
	if match == nil {
		return 0, fmt.Errorf("%s is not a release of Kubernetes; write next, or a version such as 1.34 or v1.34.3", text.Show(to))
	}
	number, _ := strconv.ParseUint(match[1], 10, 16)
	target, current := Release(to), Release(currentVersion)
	if uint(number) < configured || target != nil && current != nil && target.LessThan(current) {
		return 0, fmt.Errorf("%s is older than the current version, %s", text.Show(to), text.Show(currentVersion))
	}
	return uint(number), nil
}

// UpgradedTo returns the configuration as the upgrade to a later minor would meet it, and otherwise c itself.
// The text is the same, and so is TextSum.
func (c *Config) UpgradedTo(minor uint) *Config {
	configured, known := Minor(c.KubernetesVersion)
	if !c.Decoded || known && minor <= configured {
		return c
	}
	upgraded := *c
	upgraded.KubernetesVersion = fmt.Sprintf("v1.%d.0", minor)
	if upgraded.upgradedFrom == nil {
		upgraded.upgradedFrom = c
	}
	// Each upgrade stores the text anew, so only the first has to read this API version.
	upgraded.Fatal = slices.Concat(c.Fatal, c.unreadableInNext(""))
	return &upgraded
}

// StoredVersion returns kubernetesVersion as the text has it, which UpgradedTo does not change.
func (c *Config) StoredVersion() string {
	if c.upgradedFrom != nil {
		return c.upgradedFrom.KubernetesVersion
	}
	return c.KubernetesVersion
}

// UnreadableInNext returns the fault, if the configured kubeadm is the last that reads the text's API version.
// After UpgradedTo that is in Fatal instead.
func (c *Config) UnreadableInNext() []Problem {
	// With the same Value, the edit that raises the version would count as already stored.
	return c.unreadableInNext(" in the next release")
}

func (c *Config) unreadableInNext(valueSuffix string) []Problem {
	minor, known := Minor(c.KubernetesVersion)
	span, _ := releases.APIVersion(c.APIVersion)
	if c.upgradedFrom != nil || !known || span.Until != minor+1 {
		return nil
	}
	return []Problem{newProblem("apiVersion", Group+"/"+c.APIVersion+valueSuffix,
		fmt.Sprintf("The upgrade to 1.%d would fail, because its kubeadm cannot read %s.", minor+1, c.APIVersion),
		MigrateAdvice(span))}
}
