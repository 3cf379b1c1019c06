package rules

import "slices"

// Finding is a Result in words. Its text is safe to print.
type Finding struct {
	Rule   string `json:"rule"`
	Action Action `json:"action"`
	Object string `json:"object"`
	Field  string `json:"field"`
	// Message is the problem, the advice and the closing sentence. Advice is that part alone.
	Message string `json:"message"`
	Advice  string `json:"advice"`
	Waiver  Waiver `json:"-"`
}

// Detail returns the message with the rule's ID in front.
func (f Finding) Detail() string { return "[" + f.Rule + "] " + f.Message }

// String returns the finding as one self-contained line.
func (f Finding) String() string {
	line := f.Field + ": " + f.Detail()
	if f.Waiver == AuditMode {
		return "would deny: " + line
	}
	return line
}

// Verdict is all findings on one write.
type Verdict []Finding

// Denies reports whether the write is denied, or would be but for audit mode.
func (v Verdict) Denies() bool {
	return slices.ContainsFunc(v, func(f Finding) bool { return f.Action == Deny || f.Waiver == AuditMode })
}

// Action returns the gravest action among the findings.
func (v Verdict) Action() Action {
	action := Allow
	for _, finding := range v {
		if finding.Action == Deny {
			return Deny
		}
		action = finding.Action
	}
	return action
}
