package placeholder

import "bytes"

// Branch is the part of a template under one condition. Its bounds are the lines of the two directives around it.
type Branch struct{ After, Before int }

// Has reports whether a line, counted from 1, is between the directives.
func (b Branch) Has(line int) bool { return b.After < line && line < b.Before }

// ConditionalBranches returns the branches that have lines of their own.
func ConditionalBranches(template []byte) []Branch {
	type block struct {
		line          int
		isConditional bool
	}
	var branches []Branch
	var open []block
	line, counted := 1, 0
	for _, match := range tag.FindAllIndex(template, -1) {
		line += bytes.Count(template[counted:match[0]], []byte("\n"))
		counted = match[0]
		role := roleOf(template[match[0]:match[1]])
		if (role == ends || role == otherwise) && len(open) > 0 {
			last := open[len(open)-1]
			open = open[:len(open)-1]
			if last.isConditional && line > last.line+1 {
				branches = append(branches, Branch{last.line, line})
			}
		}
		if role != ends && role != fillsIn {
			open = append(open, block{line, role != loops})
		}
	}
	return branches
}
