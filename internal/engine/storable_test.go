package engine

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// extremeEvents writes events of every kind whose numbers and sizes are at the
// edges of what is allowed, or just past them.
type extremeEvents struct{ *rand.Rand }

func (g extremeEvents) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g extremeEvents) number() string {
	return g.pick("", "", "-") + g.pick("0", "1", "1", "2", "0.3", "7", "5e-324", "1e-300", "1e-160", "1e-20", "1e20", "9e99", "1e160", "1e300", "1.7e308")
}

func (g extremeEvents) vector(named bool) string {
	n := 2
	if g.IntN(8) == 0 {
		n = g.IntN(4)
	}
	items := make([]string, n)
	for i := range items {
		if items[i] = g.number(); named {
			items[i] = fmt.Sprintf("%q:%s", g.pick("a", "a", "a", "a", "a", "é")+strconv.Itoa(i), items[i])
		}
	}
	if named {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (g extremeEvents) event(named bool) string {
	template := g.pick(
		`"gradient":V`, `"gradient":V,"loss":N,"weight":N`, `"gradient":V,"round":1,"point":V`, `"loss":N`,
		`"features":V,"label":N`, `"features":V,"label":1,"weight":N`, `"features":V`, `"label":N,"id":N`,
		`"chosen":0,"loss":N`, `"chosen":1,"reward":N,"weight":N,"round":1`, `"chosen":`+g.pick("0", "1")+`,"loss":N,"features":V`, `"op":"decide","features":V`,
		`"op":"predict","features":V`, `"op":"reset"`, `"op":"reset","point":V`,
		`"op":"configure","set":{"type":"box","lower":V,"upper":V}`,
		`"op":"configure","set":{"type":"box","lower":N,"upper":`+g.pick("N", `"inf"`)+`}`,
		`"op":"configure","set":{"type":"ball","radius":N,"center":V}`,
		`"op":"configure","set":{"type":"l1_ball","radius":N}`,
		`"op":"configure","set":{"type":"simplex","total":N}`,
		`"op":"configure","set":{"type":"budget","costs":V,"limit":N}`,
		`"op":"configure","set":{"type":"ellipsoid","matrix":[[N,0],[0,N]]}`,
		`"op":"configure","set":{"type":"polytope","a":[V],"b":[N],"lower":-1}`,
		`"op":"configure","rule":{"type":"`+g.pick(rule.Types()...)+`"`+g.pick("", "", `,"rate":N`, `,"modulus":N`, `,"gradient_bound":N`)+`}`,
	)
	var event strings.Builder
	for _, c := range "{" + template + "}" {
		switch c {
		case 'V':
			event.WriteString(g.vector(named))
		case 'N':
			event.WriteString(g.number())
		default:
			event.WriteRune(c)
		}
	}
	return event.String()
}

// wantStorable checks that the key "k" loads again, and then stores the same bytes.
func (p *partition) wantStorable(history []string) {
	p.save()
	state := p.stored["k"]
	k, err := p.history.restore("k", state, &p.reader().parts)
	if err == nil && !bytes.Equal(p.history.appendState(nil, k, inPlace), state) {
		err = errors.New("the key has changed")
	}
	if err != nil {
		p.Fatalf("%v, after\n%.2000s", err, strings.Join(history, "\n"))
	}
}

func TestWhatAnAcceptedEventLeavesCanBeStoredAndLoaded(t *testing.T) {
	for i, model := range []string{
		`{}`, `{"loss":{"type":"squared"}}`, `{"loss":{"type":"logistic"}}`, `{"loss":{"type":"pinball","quantile":0.9}}`,
		`{"set":{"type":"simplex"}}`, `{"set":{"type":"simplex"},"loss":{"type":"squared"}}`, `{"set":{"type":"simplex"},"loss":{"type":"log_wealth"}}`,
		`{"dimension":2,"set":{"type":"simplex"},"rule":{"type":"arms"}}`,
		`{"dimension":2,"set":{"type":"simplex"},"rule":{"type":"balance"}}`,
		`{"sparse":true,"vocabulary":3}`, `{"sparse":true,"vocabulary":3,"loss":{"type":"squared"}}`,
	} {
		g, accepted := extremeEvents{rand.New(rand.NewPCG(uint64(i), 5))}, 0
		for run := range 40 {
			p := newPartition(t, modelFrom(t, 0, model))
			history := []string{model}
			for offset := range 60 {
				event := g.event(run%2 == 0)
				if r := record(offset, "k", event); p.Apply(&r).Kind == Point {
					accepted++
					history = append(history, event)
					p.wantStorable(history)
				}
			}
		}
		if accepted < 200 {
			t.Errorf("%s: only %d events were accepted", model, accepted)
		}
	}
}

func TestAConfigureEventIsStorableAtEachLimitAndRefusedPastIt(t *testing.T) {
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	const most, matrix = learner.MaxDimension, learner.MaxOwnMatrixDimension
	for set, reason := range map[string]string{
		`"box","lower":` + list("0", most):                          "",
		`"box","lower":` + list("0", most+1):                        event.CodeTooLarge,
		`"box"` + strings.Repeat(`,"lower":`+list("0", most), 5):    event.CodeTooLarge,
		`"box","lower":{"` + strings.Repeat("n", 1025) + `":0}`:     event.CodeTooLarge,
		`"polytope","b":1,"a":` + list(list("1", matrix), 1):        "",
		`"polytope","b":1,"a":` + list(list("1", matrix+1), 1):      learner.CodeModel,
		`"polytope","b":1,"a":` + list("[1]", set.MaxConstraints+1): event.CodeTooLarge,
		`"polytope","b":1,"a":` + list("1", set.MaxConstraints+1):   event.CodeTooLarge,
	} {
		p := newPartition(t, modelFrom(t, 0, `{}`))
		r := record(0, "k", `{"op":"configure","set":{"type":`+set+`}}`)
		if got := p.Apply(&r); got.Reason != reason {
			t.Errorf("%.60s: got %q (%s), want %q", set, got.Reason, got.Cause, reason)
		} else if reason == "" {
			p.wantStorable([]string{set})
		}
	}
}
