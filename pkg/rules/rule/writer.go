package rule

import "strings"

// IsServer reports whether a field manager is that of a k3s or RKE2 server: deploy, k3s-supervisor or
// rke2-supervisor, followed by @ and the node where the server knows its name.
func IsServer(manager string) bool {
	program, _, _ := strings.Cut(manager, "@")
	return program == "deploy" || program == "k3s" || program == "rke2" || strings.HasSuffix(program, "-supervisor")
}

// WriterIsNoServer reports whether the writer is known to be a person or a tool. An unknown one may be a server.
func (env Env) WriterIsNoServer() bool {
	if env.Writer != "" {
		return !IsServer(env.Writer)
	}
	// Servers write with a certificate of their own, never from a pod.
	return strings.HasPrefix(env.User, "system:serviceaccount:")
}
