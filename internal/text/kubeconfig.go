package text

import (
	"errors"
	"strings"
)

// WithoutKubeconfigEntries makes an error from loading a kubeconfig safe to print.
// On a repeated name client-go prints all entries of the list, with their keys and tokens.
func WithoutKubeconfigEntries(err error) error {
	if cause, _, hasEntries := strings.Cut(err.Error(), " in list: "); hasEntries {
		return errors.New(cause)
	}
	return err
}
