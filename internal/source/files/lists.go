package files

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/certlatch/certlatch/internal/text"
)

// visitor is called with each object. One that is no mapping has no fields.
type visitor func(object) error

// eachObject visits the objects of a text as kubectl finds them: in every document, and in every List.
// within is nil unless the text is a string inside a file.
func eachObject(data []byte, within *location, visit visitor) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
	documents, err := readDocuments(data, within)
	if err != nil {
		return err
	}
	values := 0
	for _, document := range documents {
		if len(document.json) == 0 {
			continue
		}
		if hasKeyword(document.json) {
			values += valuesIn(document.json)
		}
		if values > maxValues {
			return fmt.Errorf("%w of %d values", ErrTooLarge, maxValues)
		}
		var value any
		if err := utiljson.Unmarshal(document.json, &value); err != nil {
			return err
		}
		document.within = within
		if err := visit.value(value, location{in: &document}); err != nil {
			return err
		}
	}
	return nil
}

// value takes an object, a List or a bare array.
func (visit visitor) value(value any, at location) error {
	o := object{location: at}
	if items, isArray := value.([]any); isArray {
		return visit.items(items, o, at)
	}
	o.Object, _ = value.(map[string]any)
	o.text, _ = value.(string)

	// For kubectl, any object with items is a List. In other YAML, items is a key like any other.
	if o.has("items") && (o.has("kind") || o.has("apiVersion")) {
		items, _ := o.Object["items"].([]any)
		if o.GetKind() == "" && len(items) > 0 {
			return errors.New("it has items but no kind, as if truncated")
		}
		return visit.items(items, o, at.at("items"))
	}
	err := visit(o)
	if err != nil && o.title() != "" {
		return fmt.Errorf("%s: %w", text.Show(o.title()), err)
	}
	return err
}

// Each value keeps the path that leads to it, so the depth has to be bounded.
const maxPathSteps = 40

func (visit visitor) items(items []any, list object, at location) error {
	if len(at.path) > maxPathSteps {
		return errors.New("its Lists are nested too deeply")
	}
	for i, item := range items {
		// The items of a NodeList, say, have no kind of their own.
		fields, isMapping := item.(map[string]any)
		if isMapping && fields["kind"] == nil && list.GetKind() != "" {
			fields["kind"] = strings.TrimSuffix(list.GetKind(), "List")
			if fields["apiVersion"] == nil {
				fields["apiVersion"] = list.GetAPIVersion()
			}
		}
		if err := visit.value(item, at.at(strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}
