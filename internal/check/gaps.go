package check

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/output"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/internal/text"
)

const renderIt = "To judge the rest, render the file and pipe the result to certlatch check -"

// The reasons why a part of a judged configuration was not checked.
var (
	unrenderedTemplate = files.Skip{
		Reason: "is a template, and only the literal values outside its conditions were judged.",
		Plural: "are templates, and only the literal values outside their conditions were judged",
		Remedy: renderIt,
	}
	noRelease = files.Skip{
		Reason: "names no release, so what depends on one was not checked.",
		Plural: "name no release, so what depends on one was not checked",
		Remedy: "Name the release, as in --release 1.34.",
	}
	secretInUpgrade = files.Skip{
		Reason: "was not checked for the upgrade, because a serving Secret does not depend on the release.",
		Plural: "were not checked for the upgrade, because a serving Secret does not depend on the release",
		Remedy: "Give check the servers' config.yaml.",
	}
)

const havePlaceholders = "have placeholders, and only their other values were judged"

func placeholdersIn(fields []string) files.Skip {
	return files.Skip{Reason: "has a placeholder in " + text.List(fields) + ".", Plural: havePlaceholders, Remedy: renderIt}
}

func unreadPatch(release uint) files.Skip {
	return files.Skip{
		Reason: fmt.Sprintf("has a patch in an API version that 1.%d does not read.", release),
		Plural: "have a patch in an API version that their release does not read",
		Remedy: "Remove the patch, unless another release needs it.",
	}
}

func isAboutPlaceholders(gap output.Gap) bool {
	return gap.Plural == havePlaceholders || gap.Plural == unrenderedTemplate.Plural
}
