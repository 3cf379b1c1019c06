package files

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// Exclusions are patterns, as for path.Match, for the last steps of a path: vendor, *.j2, or inventory/sample.
type Exclusions []string

// Validate refuses a pattern that could match nothing.
func (e Exclusions) Validate() error {
	for _, pattern := range e {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("%s is not a pattern; write it like vendor or *.j2", text.Show(pattern))
		}
	}
	return nil
}

func (e Exclusions) match(file string) bool {
	return slices.ContainsFunc(e, func(pattern string) bool {
		pattern = path.Clean(filepath.ToSlash(pattern))
		steps := strings.Split(filepath.ToSlash(file), "/")
		last := steps[max(len(steps)-1-strings.Count(pattern, "/"), 0):]
		matches, _ := path.Match(pattern, strings.Join(last, "/"))
		return matches
	})
}

// cover reports whether one matches the file, or a folder on the way to it.
func (e Exclusions) cover(file string) bool {
	for file = filepath.Clean(file); file != filepath.Dir(file); file = filepath.Dir(file) {
		if e.match(file) {
			return true
		}
	}
	return false
}
