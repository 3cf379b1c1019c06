package releases

// fileVersions has the API versions of components' own configuration files that were removed.
// The real programs confirm each, but for the scheduler's v1beta2, which is from the release notes of 1.28.
var fileVersions = map[string]Span{
	"audit.k8s.io/v1alpha1":               {Until: 24},
	"audit.k8s.io/v1beta1":                {Until: 24},
	"kubescheduler.config.k8s.io/v1beta1": {Until: 23},
	"kubescheduler.config.k8s.io/v1beta2": {Until: 28},
	"kubescheduler.config.k8s.io/v1beta3": {Until: 29},
}

// FileVersion returns the minors that read an audit policy or a scheduler's configuration with this apiVersion.
func FileVersion(apiVersion string) Span { return fileVersions[apiVersion] }
