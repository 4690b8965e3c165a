package web_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/ogd/ogd/cmd/ogd/internal/query"
)

func (in *instance) query(stream, body string) answer {
	in.t.Helper()
	path := "/v1/streams/" + stream + "/query"
	a := fetch(in.t, in.url+path, func(r *http.Request) {
		r.Method, r.Body = http.MethodPost, io.NopCloser(strings.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+in.token)
	})
	checkAgainstSpec(in.t, path, a)
	return a
}

func TestAQueryAnswersAndChangesNothing(t *testing.T) {
	t.Parallel()
	in := start(t, "a-token")
	in.send("demand.events", `{"op":"reset","point":{"price":2},"intercept":10}`, "shop")
	in.send("demand.events", `{"op":"predict","features":{"price":1},"id":"seen"}`, "shop")
	in.await("demand", func(s query.StreamStatus) bool { return s.Events == 2 })
	before := in.get("/v1/streams/demand/keys/shop").body

	for _, c := range []struct {
		stream, body string
		status       int
		says         string
	}{
		{"demand", `{"key":"shop","op":"predict","features":{"price":3},"id":"seen"}`, 200, `"prediction":16,"id":"seen"`},
		{"demand", `{"key":"shop","op":"get"}`, 200, `"round":2,"point":{"price":2}`},
		{"demand", `{"key":"new","op":"predict","features":[1]}`, 200, `"round":1,"point":[0]`},
		{"demand", `{"key":"shop","op":"predict","features":[1,2]}`, 400, `"wrong_dimension"`},
		{"demand", `{"key":"shop","features":{"price":3},"label":1}`, 400, "get, predict or decide"},
		{"demand", `{"key":"shop","op":"delete"}`, 400, "get, predict or decide"},
		{"demand", `{"op":"get"}`, 400, `"missing_key"`},
		{"demand", ``, 400, `"malformed"`},
		{"demand", strings.Repeat(" ", 8<<20+1), 413, `"too_large"`},
		{"other", `{"key":"shop","op":"get"}`, 404, `"no_stream"`},
	} {
		in.query(c.stream, c.body).expect(t, c.status, c.says)
	}
	if after := in.get("/v1/streams/demand/keys/shop").body; after != before {
		t.Errorf("the key was %s, and is %s", before, after)
	}
	in.get("/v1/streams/demand/keys/new").expect(t, 404, "no_key")

	drawn := map[string]bool{}
	for range 60 {
		var out struct{ Chosen string }
		in.query("routing", `{"key":"checkout","op":"decide"}`).decode(t, &out)
		drawn[out.Chosen] = true
	}
	if len(drawn) != 3 { // Three even shares miss one in 60 draws once in 10¹⁰ runs.
		t.Errorf("decisions drew only %v", drawn)
	}
	in.token = "wrong"
	in.query("demand", `{"key":"shop","op":"get"}`).expect(t, 401, "bad_token")
}
