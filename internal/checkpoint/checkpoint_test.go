package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/store"
)

func sample() *Checkpoint {
	model := Model{Epoch: engine.Epoch{From: 3, Config: engine.Config{Model: learner.Spec{Dimension: 2}}}, Read: time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)}
	return &Checkpoint{
		Anchor:     Anchor{Stream: "s", Input: "in", First: 1, Producer: &kafkaio.Producer{ID: 7, Epoch: 1}, Origins: [Topics]int64{4, 5}, Models: []Model{model}},
		Offset:     1<<53 + 1,
		Partitions: 4,
		Build:      "build",
		Outputs:    [Topics]Output{{Topic: "out", End: 9, Checksum: math.MaxUint64}, {Topic: "dead", SilentBelow: 2}},
		Summary:    Summary{Events: 9, Rejected: map[string]int64{"bad": 1}},
	}
}

func stored(t testing.TB, c *Checkpoint) store.Head {
	change, err := c.Change(true)
	if err != nil {
		t.Fatal(err)
	}
	return store.Head{Position: change.Position, Models: change.Models}
}

func sealAs(version byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{version}, sum(version, body)), body...)
}

// These bytes are the first format. Later releases must read them as they are.
func TestTheFirstFormatStillOpens(t *testing.T) {
	got, err := Read(store.Head{
		Position: []byte("\x01\xd0u9x" + `{"stream":"s","input":"in","first":1,"producer":{"id":7,"epoch":1},"origins":[4,5],"offset":9007199254740993,"partitions":4,"build":"build","outputs":[{"topic":"out","end":9,"checksum":18446744073709551615},{"topic":"dead","end":0,"checksum":0,"silent_below":2}],"summary":{"saved_at":"0001-01-01T00:00:00Z","input_end":0,"events":9,"repeats":0,"rejected":{"bad":1},"losses":0,"loss_total":0}}`),
		Models:   []byte("\x01Eu\x02\x1f" + `[{"from":3,"model":{"dimension":2},"read":"2027-01-02T00:00:00Z"}]`),
	})
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	head := stored(t, sample())
	for _, field := range [][]byte{head.Position, head.Models} {
		for i := range field {
			field[i] ^= 4
			if _, err := Read(head); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("byte %d: %v", i, err)
			}
			field[i] ^= 4
		}
	}
	if got, err := Read(head); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("undamaged, it gives %+v, %v", got, err)
	}
}

func TestALaterFormatIsNotTakenForDamage(t *testing.T) {
	if _, err := Read(store.Head{Position: sealAs(version+1, []byte("?"))}); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestAnAnchorFitsInACommit(t *testing.T) {
	anchor := sample().Anchor
	if got := ParseAnchor(anchor.Metadata()); !reflect.DeepEqual(got, &anchor) {
		t.Errorf("got %+v", got)
	}
	anchor.Models[0].Model.Coordinates = strings.Fields(strings.Repeat("name ", 1000))
	if got := ParseAnchor(anchor.Metadata()); len(anchor.Metadata()) > maxMetadataBytes || got.Producer.ID != 7 {
		t.Errorf("got %+v", got)
	}
	if got := ParseAnchor("AQAAAYw="); got != nil {
		t.Errorf("another program's metadata gives %+v", got)
	}
}

func TestRankKeepsTheHighest(t *testing.T) {
	var s Summary
	for _, regret := range rand.New(rand.NewPCG(1, 1)).Perm(100) {
		s.Rank(engine.Regret{Key: fmt.Sprint(regret), Regret: float64(regret)})
	}
	s.Rank(engine.Regret{Key: "95", Regret: 200})
	s.Rank(engine.Regret{Key: "overflowed", Regret: math.Inf(1)})
	var keys []string
	for _, r := range s.MostRegret {
		keys = append(keys, r.Key)
	}
	if !slices.Equal(keys, strings.Fields("95 99 98 97 96 94 93 92 91 90")) {
		t.Errorf("got %v", keys)
	}
}

// The bodies are sealed here, so that the fuzzer gets past the checksum.
func FuzzRead(f *testing.F) {
	head := stored(f, sample())
	f.Add(head.Position[headerBytes:], head.Models[headerBytes:])
	f.Fuzz(func(t *testing.T, position, models []byte) {
		c, err := Read(store.Head{Position: sealAs(version, position), Models: sealAs(version, models)})
		if err != nil {
			return
		}
		first, err := c.Change(true)
		if err != nil {
			return
		}
		again, err := Read(store.Head{Position: first.Position, Models: first.Models})
		if err != nil || !bytes.Equal(stored(t, again).Position, first.Position) {
			t.Errorf("what was read does not store and read back: %v", err)
		}
	})
}
