package files

// Skip says why something in a file was not judged. Reason is a sentence that lacks only its subject, the file.
type Skip struct{ Reason, Remedy string }

const pipeIt = "pipe the result to certlatch check -"

var (
	template       = Skip{"is a template.", "Render it first, and " + pipeIt}
	insideText     = Skip{"has a configuration inside other text.", "Cut it out, and " + pipeIt}
	jsonPatch      = Skip{"has a JSON patch for a configuration.", "Apply it, and " + pipeIt}
	otherNamespace = Skip{"has an object with a guarded name outside kube-system.", "If a tool moves it there, run the tool, and " + pipeIt}
	tooDeep        = Skip{"is nested too deeply to be searched.", "If it holds a configuration, cut that out, and " + pipeIt}
)

func unread(err error) Skip {
	return Skip{"could not be read: " + err.Error() + ".", "If it holds a configuration, give certlatch check a copy of that part."}
}

func unparsed(err error) Skip {
	return Skip{"mentions a configuration, but " + err.Error() + ".", "Cut the configuration out or correct it, and " + pipeIt}
}
