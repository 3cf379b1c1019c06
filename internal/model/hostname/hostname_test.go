package hostname

import "testing"

func TestSpellings(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Canonical("API.Example.com"), "api.example.com"}, {Canonical("2001:0DB8:0::1"), "2001:db8::1"}, {Canonical("::ffff:192.0.2.1"), "192.0.2.1"},
		{Short("cp1.example.com"), "cp1"}, {Short("192.0.2.1"), "192.0.2.1"},
		{Of("https://a:2379/b"), "a"}, {Of("[::1]:6443"), "::1"}, {Of("[::1]"), "::1"}, {Of(" a "), "a"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestCovers(t *testing.T) {
	names := []string{"API.example.com", "*.apps.example.com", "2001:db8::1", "*.0.2.1"}
	for host, want := range map[string]bool{
		"api.example.com": true, "a.apps.example.com": true, "2001:db8:0::1": true,
		"a.b.apps.example.com": false, "apps.example.com": false, "192.0.2.1": false, "": false,
	} {
		if Covers(names, host) != want {
			t.Errorf("%q: want %t", host, want)
		}
	}
}
