package kubeadmconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SetEtcdPair returns the text with another client certificate and key in etcd.external, and every other byte as it was.
func SetEtcdPair(document, cert, key string) (string, error) {
	document, err := setPath(document, CertFileField, cert)
	if err != nil {
		return "", err
	}
	return setPath(document, KeyFileField, key)
}

// A path also stands in comments and arguments, but not dozens of times. Each try reads the whole text.
const maxTries = 20

// setPath replaces each place where the old value stands in turn, until kubeadm would read the new value
// and no other change. That works for any style of YAML or JSON, and needs no printer.
func setPath(document, field, value string) (string, error) {
	want := Settings(document)
	old := strings.Join(want[field], "")
	if old == value {
		return document, nil
	}
	want[field] = []string{value}

	// JSON may escape its slashes.
	for _, slash := range []string{"/", `\/`} {
		from, to := strings.ReplaceAll(old, "/", slash), strings.ReplaceAll(value, "/", slash)
		pieces := strings.SplitN(document, from, maxTries+1)
		for i := 1; i < len(pieces) && from != ""; i++ {
			edited := strings.Join(pieces[:i], from) + to + strings.Join(pieces[i:], from)
			if maps.EqualFunc(Settings(edited), want, slices.Equal) {
				return edited, nil
			}
		}
	}
	return "", fmt.Errorf("%s cannot be changed alone: it is unset, shares a YAML anchor, or is written with escapes", field)
}
