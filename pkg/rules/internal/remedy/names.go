package remedy

// RemoveName is the advice to take a SAN off the serving Secret.
var RemoveName = Note{"Remove the annotation. SANs come from the servers' --tls-san."}

// RepairName is RemoveName for an invalid SAN. That can only do harm, so certlatch fix removes it.
type RepairName struct{ Name string }

func (RepairName) refusal(*Situation) string { return "" }
func (RepairName) words(s *Situation) string { return RemoveName.words(s) }

func (r RepairName) repairs() [2]Repair {
	return [2]Repair{{Field: "metadata.annotations", From: r.Name, Proven: true}}
}
