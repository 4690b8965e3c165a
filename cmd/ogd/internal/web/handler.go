package web

import (
	"embed"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ogd/ogd/cmd/ogd/internal/chart"
	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/internal/config"
)

//go:embed dashboard openapi.yaml
var files embed.FS

// securityPolicy lets a page use this server's own files and nothing else.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Handler returns every route of the service. ready says why the instance
// should get no traffic, or returns nil.
func Handler(cfg config.HTTP, reader *query.Reader, metrics prometheus.Gatherer, ready func() error, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	for path, handler := range openRoutes(metrics, ready, log) {
		mux.Handle(path, getOnly(handler))
	}
	guard := newGuard(cfg, log)
	for path, handler := range guardedRoutes(reader) {
		mux.Handle(path, guard.protect(handler))
	}
	// The URLs mirror the source tree, so the modules' imports hold in both.
	mux.Handle("/static/web/dashboard/", getOnly(http.StripPrefix("/static/web", http.FileServerFS(files))))
	mux.Handle("/static/chart/", getOnly(http.StripPrefix("/static/chart", http.FileServerFS(chart.Files))))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, problem{http.StatusNotFound, "no_route", "no such path; /openapi.yaml lists them"})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", securityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, keepKeyWhole(r))
	})
}

// openRoutes reveal no key, and serve callers that hold no secrets.
func openRoutes(metrics prometheus.Gatherer, ready func() error, log *slog.Logger) map[string]http.Handler {
	return map[string]http.Handler{
		"/metrics": promhttp.HandlerFor(metrics, promhttp.HandlerOpts{
			ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError),
		}),
		"/healthz":      probe(func() error { return nil }),
		"/readyz":       probe(ready),
		"/openapi.yaml": file("openapi.yaml", "application/yaml"),
	}
}

func guardedRoutes(reader *query.Reader) map[string]http.Handler {
	a := api{reader}
	return map[string]http.Handler{
		"/{$}":                               getOnly(file("dashboard/index.html", "text/html; charset=utf-8")),
		"/v1/streams":                        getOnly(endpoint(a.streams)),
		"/v1/streams/{stream}/keys":          getOnly(endpoint(a.keys)),
		"/v1/streams/{stream}/keys/{key...}": getOnly(endpoint(a.key)),
		"/v1/streams/{stream}/query":         only(endpoint(a.query), http.MethodPost),
		"/v1/streams/{stream}/key":           getOnly(endpoint(a.key)),
	}
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

func file(name, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		http.ServeFileFS(w, r, files, name)
	}
}

func getOnly(next http.Handler) http.Handler { return only(next, http.MethodGet, http.MethodHead) }

func only(next http.Handler, methods ...string) http.HandlerFunc {
	allowed := strings.Join(methods, ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(methods, r.Method) {
			w.Header().Set("Allow", allowed)
			writeProblem(w, problem{http.StatusMethodNotAllowed, "read_only",
				"this path takes " + allowed + ", and the API only reads; to change a key, send an event to its stream"})
			return
		}
		next.ServeHTTP(w, r)
	}
}
