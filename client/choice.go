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

// Choice is an option that was drawn for one request. Report its outcome once, with
// Reward or Loss, and also when that outcome is 0.
type Choice struct {
	// Name is the option's name, if the coordinates have names, and Position its place among them.
	Name     string
	Position int
	// Probability is the chance that the option had.
	Probability float64

	client *Client
	key    string
	round  int64
	// id is that of the decide event, if there was one. A stream with a join remembers
	// that event, and would learn its default too if the outcome did not name it.
	id         event.ID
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
	choice.Position, choice.Probability = learner.Draw(p.Values, rand.Float64())
	if p.Names != nil {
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
		client: c, key: key, round: out.Round, id: out.ID, features: features, categories: categories,
	}
	if choice.Name != "" {
		choice.Position = slices.Index(out.Point.Names, choice.Name)
	}
	return choice, nil
}

// Reward queues the outcome of a choice for which more is better, such as a click.
func (c Choice) Reward(reward float64) error { return c.report(rewardOf(reward)) }

// Loss queues the outcome of a choice for which less is better, such as a latency.
func (c Choice) Loss(loss float64) error { return c.report(lossOf(loss)) }

func (c Choice) report(f learner.Feedback) error {
	if c.client == nil {
		return errors.New("no option was drawn, so there is no outcome to report")
	}
	f.Chosen.Name = c.Name
	if c.Name == "" {
		f.Chosen = learner.OptionAt(c.Position)
	}
	f.Probability, f.Round, f.Features, f.Categories = c.Probability, c.round, c.features, c.categories
	return c.client.Send(c.key, &event.Event{ID: c.id, Feedback: f})
}
