package change

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/pkg/rules"
)

// saveUndo writes the patch that undoes the change to a new file in a directory, and returns its absolute path.
func (p *plan) saveUndo(dir string) (string, error) {
	data, err := json.MarshalIndent(p.undo, "", "  ")
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "certlatch-undo-"+p.object.Name+"-"+time.Now().UTC().Format("20060102T150405")+"-*.json")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err := file.Write(append(data, '\n')); err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(file.Name())
	return absolute, cmp.Or(err, file.Sync())
}

// howToUndo gives the shell command that applies the undo patch in a file. The webhook would deny bringing the
// fault back, so the command sets the override first, and takes it away again even if the patch fails.
// That first step fails if the object is no longer at the version that the repair left, where that is known.
func (p *plan) howToUndo(destination shell.Destination, file, version string) string {
	if file == "" {
		return "There is no undo file, because it would hold what may be a secret. The diff above shows what was there."
	}
	object, _ := shell.GuardedNamed(p.object.Name)
	earlier := rules.OverridesIn(p.read.Annotations[rules.OverrideAnnotation])
	return strings.Join([]string{
		"To undo it:",
		destination.Annotate(object, version, overriding(slices.Concat(earlier, p.undoTokens))) + " && {",
		destination.Patch(object, file) + " && undone=yes || undone=no",
		destination.Annotate(object, "", overriding(earlier)) + " && [ $undone = yes ]; }",
	}, "\n  ")
}

// overriding is kubectl annotate's word for having exactly these tokens.
func overriding(tokens []string) string {
	if len(tokens) == 0 {
		return rules.OverrideAnnotation + "-"
	}
	return rules.OverrideAnnotation + "=" + strings.Join(tokens, ",")
}
