package files

// Skip says why something in a file was not judged.
type Skip struct {
	// Reason is a sentence that lacks only its subject, the file. Plural is the same for several files, without
	// what differs among them and without a full stop.
	Reason, Plural string
	Remedy         string
}

const pipeIt = "pipe the result to certlatch check -"

var (
	template = Skip{
		Reason: "is a template.", Plural: "are templates",
		Remedy: "Render the template, and " + pipeIt,
	}
	insideText = Skip{
		Reason: "has a setting inside a script, a command line or other text.",
		Plural: "have a setting inside a script, a command line or other text",
		Remedy: "Write the setting as YAML, and " + pipeIt,
	}
	otherForm = Skip{
		Reason: "has a setting whose value is not of the type that its installer takes.",
		Plural: "have a setting whose value is not of the type that its installer takes",
		Remedy: "Look for a list item written as name: value, or a mapping in place of a list.",
	}
	underWhen = Skip{
		Reason: "has a setting under a condition.", Plural: "have a setting under a condition",
		Remedy: "Write the setting without the condition, and " + pipeIt,
	}
	dropped = Skip{
		Reason: "has a setting that a YAML parser drops.", Plural: "have a setting that a YAML parser drops",
		Remedy: "Look for a repeated key, an indented first line, or a --- line that does not end in a line feed.",
	}
	jsonPatch = Skip{
		Reason: "has a JSON patch for a configuration.", Plural: "have a JSON patch for a configuration",
		Remedy: "Apply the patch, and " + pipeIt,
	}
	otherNamespace = Skip{
		Reason: "has kubeadm-config or a serving Secret outside kube-system.",
		Plural: "have kubeadm-config or a serving Secret outside kube-system",
		Remedy: "If a tool moves the object there, run the tool, and " + pipeIt,
	}
	tooDeep = Skip{
		Reason: "is nested too deeply to be searched.", Plural: "are nested too deeply to be searched",
		Remedy: "Cut any configuration out, and " + pipeIt,
	}
	plainKindCluster = Skip{
		Reason: "has a kind cluster that sets nothing for certlatch to judge.",
		Plural: "have a kind cluster that sets nothing for certlatch to judge",
		Remedy: "It judges featureGates, runtimeConfig and patches for the ClusterConfiguration.",
	}
)

func unread(err error) Skip {
	return Skip{
		Reason: "could not be read: " + err.Error() + ".", Plural: "are too large or could not be read",
		Remedy: "Cut any configuration out, and " + pipeIt,
	}
}

func unparsed(err error) Skip {
	return Skip{
		Reason: "mentions a configuration, but " + err.Error() + ".", Plural: "mention a configuration that does not parse",
		Remedy: "Cut the configuration out or correct it, and " + pipeIt,
	}
}
