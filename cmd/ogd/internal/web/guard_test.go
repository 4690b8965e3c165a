package web_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/cmd/ogd/internal/web"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/learner/field"
)

const token = "s3cret-t0ken"

func TestGuard(t *testing.T) {
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	header := func(value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set("Authorization", value) }
	}
	password := func(text string) func(*http.Request) { return func(r *http.Request) { r.SetBasicAuth("me", text) } }
	local, locked := config.HTTP{}, config.HTTP{Listen: ":9464", Token: token}
	cases := map[string]struct {
		cfg    config.HTTP
		edit   func(*http.Request)
		status int
		text   string
	}{
		"loopback":                 {local, nil, 200, ""},
		"localhost":                {config.HTTP{Listen: "localhost:1"}, host("LOCALHOST:9464"), 200, ""},
		"IPv6 loopback":            {config.HTTP{Listen: "[::1]:1"}, host("[::1]"), 200, ""},
		"rebound name":             {local, host("evil.example:9464"), 403, "foreign_host"},
		"name that looks local":    {local, host("127.0.0.1.evil.example"), 403, "foreign_host"},
		"public behind a proxy":    {config.HTTP{Public: true}, host("ogd.example"), 200, ""},
		"every interface":          {config.HTTP{Listen: ":9464"}, host("localhost"), 403, "http.token"},
		"every IPv4 interface":     {config.HTTP{Listen: "0.0.0.0:9464"}, nil, 403, "http.public"},
		"named interface":          {config.HTTP{Listen: "ogd.example:9464"}, header("Bearer "), 403, "closed"},
		"public":                   {config.HTTP{Listen: ":9464", Public: true}, nil, 200, ""},
		"no token":                 {locked, nil, 401, "bad_token"},
		"no token on loopback":     {config.HTTP{Token: token}, nil, 401, "bad_token"},
		"bearer token":             {locked, header("bearer " + token), 200, ""},
		"part of the token":        {locked, header("Bearer " + token[:5]), 401, "bad_token"},
		"token under other scheme": {locked, header("Digest " + token), 401, "bad_token"},
		"password":                 {locked, password(token), 200, ""},
		"wrong password":           {locked, password(token + "x"), 401, "bad_token"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			must(t, c.cfg.Validate())
			var logged strings.Builder
			log := slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
			// The guard goes by the config, so the test's own server can stay on loopback.
			server := httptest.NewServer(web.Handler(c.cfg, query.New(nil, nil, nil), prometheus.NewRegistry(), func() error { return nil }, log))
			defer server.Close()

			for _, path := range []string{"/", "/v1/streams"} {
				a := fetch(t, server.URL+path, c.edit)
				a.expect(t, c.status, c.text)
				checkAgainstSpec(t, path, a)
				if policy := a.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") {
					t.Errorf("%s has the policy %q", path, policy)
				}
			}
			if c.status != http.StatusOK {
				for _, path := range []string{"keys", "keys/k", "keys/../../../../metrics", "key?key=k"} {
					fetch(t, server.URL+"/v1/streams/s/"+path, c.edit).expect(t, c.status, c.text)
				}
			}
			for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
				fetch(t, server.URL+path, c.edit).expect(t, http.StatusOK, "")
			}
			if strings.Contains(logged.String(), token) {
				t.Errorf("the token is in the log: %s", &logged)
			}
		})
	}
}

func TestConfigNamesTheFaultyField(t *testing.T) {
	cases := map[config.HTTP]string{
		{Listen: "9464"}:             "listen",
		{Listen: "localhost"}:        "listen",
		{Listen: ":70000"}:           "listen",
		{Listen: "http://host:9464"}: "listen",
		{Token: token, Public: true}: "public",
		{Token: token + "\n"}:        "token",
	}
	for cfg, want := range cases {
		err, ok := errors.AsType[*field.Error](cfg.Validate())
		if !ok || err.Field() != want || strings.Contains(err.Error(), token) {
			t.Errorf("%+v: got %v, want an error about %s that does not quote the token", cfg, err, want)
		}
	}
}
