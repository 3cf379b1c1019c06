package change

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/pkg/rules"
)

// saveUndo writes the patch that undoes the change to a new file in a directory, and returns its path.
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
	return file.Name(), file.Sync()
}

// howToUndo gives the shell command that applies the undo patch in a file. The webhook would deny bringing the
// fault back, so the command sets the override first. It takes that away again, also if the patch fails.
func (p *plan) howToUndo(target shell.Target, file string) string {
	if file == "" {
		return "There is no undo file, because it would hold what may be a secret. The diff above shows what was there."
	}
	kubectl := "kubectl" + target.FlagsFor("kubectl") + " -n kube-system "
	object := strings.ToLower(p.object.Kind) + " " + p.object.Name
	patch := kubectl + "patch " + object + " --type=json --patch-file " + shell.Quote(file)
	if len(p.undoTokens) == 0 {
		return "To undo it:\n  " + patch
	}

	annotate := kubectl + "annotate --overwrite " + object + " " + rules.OverrideAnnotation
	earlier := rules.OverridesIn(p.read.Annotations[rules.OverrideAnnotation])
	restore := annotate + "-"
	if len(earlier) > 0 {
		restore = annotate + "=" + strings.Join(earlier, ",")
	}
	return strings.Join([]string{
		"To undo it:",
		annotate + "=" + strings.Join(append(earlier, p.undoTokens...), ",") + " &&",
		patch + " && undone=yes || undone=no",
		restore + " && [ $undone = yes ]",
	}, "\n  ")
}
