package remedy

// The notes on the components' arguments.
var (
	CheckTheName = Note{"Check how it is spelt, and which component and release it is meant for."}
	InertGate    = Note{"Taking it out changes nothing. A component takes its gates in the argument feature-gates."}
)
