package main

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// valuesTable describes each value by the comment above it. A key without one must be a group of others.
func valuesTable(values []byte) (string, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(values, &root); err != nil {
		return "", err
	}
	rows, err := describeValues("", root.Content[0])
	return "| Value | Default | Meaning |\n|---|---|---|\n" + rows, err
}

func describeValues(prefix string, group *yaml.Node) (string, error) {
	var rows strings.Builder
	for i := 0; i < len(group.Content); i += 2 {
		key, value := group.Content[i], group.Content[i+1]
		row, err := describeValue(prefix+key.Value, key.HeadComment, value)
		if err != nil {
			return "", err
		}
		rows.WriteString(row)
	}
	return rows.String(), nil
}

func describeValue(name, comment string, value *yaml.Node) (string, error) {
	if comment == "" && len(value.Content) > 0 && value.Kind == yaml.MappingNode {
		return describeValues(name+".", value)
	}
	if comment == "" {
		return "", fmt.Errorf("values.yaml does not explain %s", name)
	}
	inline := *value
	inline.Style |= yaml.FlowStyle
	standard, err := yaml.Marshal(&inline)
	meaning := strings.ReplaceAll(strings.TrimPrefix(comment, "# "), "\n# ", " ")
	return fmt.Sprintf("| `%s` | `%s` | %s |\n", name, strings.Join(strings.Fields(string(standard)), " "), meaning), err
}
