package files

import "slices"

// patchDirective is the key with which a strategic merge patch deletes or replaces what it stands in.
const patchDirective = "$patch"

func isDeletion(value any) bool {
	fields, _ := value.(map[string]any)
	return fields[patchDirective] == "delete"
}

// blankDeletions takes out of a patch its directives, and all that it deletes. An item of a list becomes nil,
// so that the other items keep the indexes by which their lines are found.
func blankDeletions(value any) {
	switch value := value.(type) {
	case map[string]any:
		delete(value, patchDirective)
		for key, child := range value {
			if child == nil || isDeletion(child) {
				delete(value, key)
			} else {
				blankDeletions(child)
			}
		}
	case []any:
		for i, item := range value {
			fields, _ := item.(map[string]any)
			isOnlyADirective := len(fields) == 1 && fields[patchDirective] != nil
			if isDeletion(item) || isOnlyADirective {
				value[i] = nil
			} else {
				blankDeletions(item)
			}
		}
	}
}

// dropBlankItems closes the gaps that blankDeletions leaves in lists.
func dropBlankItems(fields map[string]any) {
	for key, value := range fields {
		switch value := value.(type) {
		case map[string]any:
			dropBlankItems(value)
		case []any:
			fields[key] = slices.DeleteFunc(value, func(item any) bool { return item == nil })
		}
	}
}
