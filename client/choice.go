package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/ogd/ogd/event"
	"github.com/ogd/ogd/learner"
)

// Point is a key's point as the service published it. Many callers share its
// slices, so do not write to them.
type Point struct {
	Round     int64
	Values    []float64
	Names     []string // nil if the coordinates have none
	Intercept float64
}

// Value returns the coordinate of that name, or 0 if there is none.
func (p Point) Value(name string) float64 {
	if i := slices.Index(p.Names, name); i >= 0 {
		return p.Values[i]
	}
	return 0
}

func pointOf(out *event.Output) Point {
	return Point{Round: out.Round, Values: out.Point.Values, Names: out.Point.Names, Intercept: out.Intercept}
}

// Point returns a key's latest point. The first call for a key asks the service,
// which creates the key if it is new. Later calls read memory.
func (c *Client) Point(ctx context.Context, key string) (Point, error) {
	if p, known := c.keys.point(key); known {
		return p, nil
	}
	out, err := c.Ask(ctx, key, &event.Event{Op: event.Get})
	if err == nil && out.Sparse {
		err = errors.New("a sparse key's point is not kept in memory; Ask it for a prediction")
	}
	return pointOf(&out), err
}

// Choice is an option that was drawn for one request. Report its outcome once, with
// Reward or Loss, and also when that outcome is 0.
type Choice struct {
	// Name is the option's name, if the coordinates have names, and Position its place among them.
	Name     string
	Position int
	// Probability is the chance that the option had.
	Probability float64

	client     *Client
	key        string
	round      int64
	features   learner.Vector
	categories []learner.Category
}

// Choose draws an option from a key's latest shares. It waits only as [Client.Point] does.
func (c *Client) Choose(ctx context.Context, key string) (Choice, error) {
	p, err := c.Point(ctx, key)
	if err != nil {
		return Choice{}, err
	}
	if len(p.Values) == 0 || slices.Min(p.Values) < 0 {
		return Choice{}, fmt.Errorf("the point of key %.80q is not shares of options; give the model coordinates and a simplex", key)
	}
	choice := Choice{client: c, key: key, round: p.Round}
	if choice.Position, choice.Probability = learner.Draw(p.Values, rand.Float64()); p.Names != nil {
		choice.Name = p.Names[choice.Position]
	}
	return choice, nil
}

// ChooseFor draws an option for the features of one request. The shares depend on
// those, so each call waits for the service. The choice keeps the slices.
func (c *Client) ChooseFor(ctx context.Context, key string, features learner.Vector, categories ...learner.Category) (Choice, error) {
	e := event.Event{Op: event.Decide}
	e.Features, e.Categories = features, categories
	out, err := c.Ask(ctx, key, &e)
	if err != nil {
		return Choice{}, err
	}
	choice := Choice{
		Name: out.Chosen.Name, Position: out.Chosen.Position, Probability: out.Probability,
		client: c, key: key, round: out.Round, features: features, categories: categories,
	}
	if choice.Name != "" {
		choice.Position = slices.Index(out.Point.Names, choice.Name)
	}
	return choice, nil
}

// Reward queues the outcome of a choice for which more is better, such as a click.
func (c Choice) Reward(reward float64) error {
	return c.report(learner.Feedback{Loss: 0 - reward, HasLoss: true, AsReward: true})
}

// Loss queues the outcome of a choice for which less is better, such as a latency.
func (c Choice) Loss(loss float64) error {
	return c.report(learner.Feedback{Loss: loss, HasLoss: true})
}

func (c Choice) report(f learner.Feedback) error {
	if c.client == nil {
		return errors.New("no option was drawn, so there is no outcome to report")
	}
	if f.Chosen.Name = c.Name; c.Name == "" {
		f.Chosen = learner.OptionAt(c.Position)
	}
	f.Probability, f.Round, f.Features, f.Categories = c.Probability, c.round, c.features, c.categories
	return c.client.Send(c.key, &event.Event{Feedback: f})
}
