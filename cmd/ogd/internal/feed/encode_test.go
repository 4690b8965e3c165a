package feed

import (
	"slices"
	"testing"

	"github.com/ogd/ogd/cmd/ogd/internal/eventfile"
	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

func TestALongCategoryKeepsItsDigitsInProtobuf(t *testing.T) {
	e := encoder{format: event.Protobuf, categorical: []string{"shop"}}
	r, err := e.encode(&eventfile.Row{Value: []byte(`{"features":{"shop":1234567890123456789,"nanos":1e18},"label":1}`)})
	var got event.Event
	if err == nil {
		err = got.Decode(event.Protobuf, nil, r.value)
	}
	want := []learner.Category{{Name: "shop", Value: "1234567890123456789"}}
	if err != nil || !slices.Equal(got.Categories, want) || !slices.Equal(got.Features.Names, []string{"nanos"}) {
		t.Errorf("got %+v, and %v", got.Feedback, err)
	}
}
