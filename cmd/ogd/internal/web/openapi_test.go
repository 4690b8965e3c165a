package web_test

import (
	"cmp"
	"maps"
	"mime"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/ogd/ogd/cmd/ogd/internal/query"
	"github.com/ogd/ogd/cmd/ogd/internal/web"
	"github.com/ogd/ogd/internal/engine"
)

var loadSpec = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromFile("openapi.yaml") })

func spec(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := loadSpec()
	must(t, err)
	return doc
}

// checkAgainstSpec fails if the OpenAPI file does not allow an answer.
func checkAgainstSpec(t *testing.T, url string, a answer) {
	t.Helper()
	path, _, _ := strings.Cut(url, "?")
	for template, item := range spec(t).Paths.Map() {
		pattern := strings.NewReplacer("{stream}", "[^/]+", "{key}", ".*").Replace(template)
		if !regexp.MustCompile("^" + pattern + "$").MatchString(path) {
			continue
		}
		operation := cmp.Or(item.Get, item.Post)
		response := operation.Responses.Status(a.status)
		if response == nil {
			response = operation.Responses.Default()
		}
		mediaType, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
		if response == nil || response.Value.Content[mediaType] == nil {
			t.Fatalf("%s: the OpenAPI file has no answer %d of type %s", url, a.status, mediaType)
		}
		if schema := response.Value.Content[mediaType].Schema; schema != nil {
			var body any
			a.decode(t, &body)
			must(t, schema.Value.VisitJSON(body))
		}
		return
	}
	t.Fatalf("%s is not in the OpenAPI file", url)
}

func TestSpecListsEveryRouteWithItsGuard(t *testing.T) {
	must(t, spec(t).Validate(t.Context()))
	open, guarded := web.Routes()
	served, listed := map[string]bool{}, map[string]bool{}
	for _, pattern := range slices.Concat(open, guarded) {
		served[strings.NewReplacer("{$}", "", "...", "").Replace(pattern)] = slices.Contains(guarded, pattern)
	}
	for path, item := range spec(t).Paths.Map() {
		listed[path] = cmp.Or(item.Get, item.Post).Security == nil
	}
	if !maps.Equal(served, listed) {
		t.Errorf("paths and whether they are guarded:\nserved %v\nlisted %v", served, listed)
	}
}

// Answers alone would not show the fields that are usually left out.
func TestSpecListsEveryField(t *testing.T) {
	types := map[string]any{
		"Status": engine.Status{}, "Regret": engine.Regret{},
		"Stream": query.StreamStatus{}, "Rejection": query.Rejection{}, "Partition": query.PartitionStatus{},
	}
	for name, value := range types {
		var sent []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous {
				sent = append(sent, tag)
			}
		}
		slices.Sort(sent)
		if listed := slices.Sorted(maps.Keys(spec(t).Components.Schemas[name].Value.Properties)); !slices.Equal(sent, listed) {
			t.Errorf("%s:\nsent   %v\nlisted %v", name, sent, listed)
		}
	}
}
