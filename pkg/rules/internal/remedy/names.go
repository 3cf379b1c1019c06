package remedy

// RemoveName takes a name off the serving Secret.
type RemoveName struct {
	Name string
	// Need says why a server needs it, and is empty if the rules accept its removal.
	Need string
}

func (r RemoveName) refusal(*Setting) string {
	if r.Need != "" {
		return "Do not remove it: " + r.Need + "."
	}
	return ""
}

func (RemoveName) words(*Setting) string {
	return "Remove the annotation. Names come from the servers' --tls-san."
}

// RepairName is a RemoveName that fix carries out, because the name can only do harm.
type RepairName struct{ RemoveName }

func (r RepairName) repairs() [2]Repair {
	return [2]Repair{{Field: "metadata.annotations", From: r.Name, Proven: true}}
}
