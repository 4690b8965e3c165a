package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/ogd/ogd/internal/config"
)

const howToOpen = "set http.token in the config, or http.public: true to let anyone read them"

// guard decides who may read streams and keys.
type guard struct{ config.HTTP }

func newGuard(cfg config.HTTP, log *slog.Logger) guard {
	g := guard{cfg}
	if g.closed() {
		log.Warn("keys and the dashboard are closed on this address; "+howToOpen, "listen", cfg.Listen)
	}
	return g
}

func (g guard) closed() bool { return g.Token == "" && !g.Public && !isLoopback(g.Listen) }

func (g guard) protect(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case g.closed():
			writeProblem(w, problem{http.StatusForbidden, "closed", "keys and the dashboard are closed on an address other than loopback; " + howToOpen})
		case g.Token != "" && !sameSecret(offeredToken(r), g.Token):
			// The Basic challenge makes a browser ask for the token and send
			// it with each later request, so it is in no URL, cookie or script.
			w.Header().Add("WWW-Authenticate", `Basic realm="ogd: the password is the token"`)
			w.Header().Add("WWW-Authenticate", "Bearer")
			writeProblem(w, problem{http.StatusUnauthorized, "bad_token", "send http.token as a bearer token or, in a browser, as the password with any user name"})
		case g.Token == "" && !g.Public && !isLoopback(r.Host):
			// Any website can point its own name at 127.0.0.1 and so reach
			// this server through a visitor's browser (DNS rebinding).
			writeProblem(w, problem{http.StatusForbidden, "foreign_host", "keys and the dashboard are served only to localhost; for other host names, " + howToOpen})
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func offeredToken(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// sameSecret compares digests, so that timing gives away not even a length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// isLoopback reports whether a host, with or without a port, can only mean
// this machine. It resolves nothing: DNS is in others' hands.
func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}
