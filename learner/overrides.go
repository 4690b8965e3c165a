package learner

import (
	"encoding/json"

	"github.com/ogd/ogd/learner/field"
	"github.com/ogd/ogd/learner/rule"
	"github.com/ogd/ogd/learner/set"
)

// overrides are the parts of a model that a key may have for itself. They are
// stored with the key as JSON.
type overrides struct {
	Set  *set.Spec  `json:"set,omitempty"`
	Rule *rule.Spec `json:"rule,omitempty"`
	// Stranded tells that the key did not choose Set and Rule: they are left from
	// an earlier model, because the current one's set is empty in the key's shape.
	Stranded bool `json:"stranded,omitempty"`
	// RuleLeft tells that the key did not choose Rule: it is left from an earlier model,
	// because the current one's rule cannot serve the key's own set.
	RuleLeft bool `json:"rule_left,omitempty"`
	// Default is the rule that an earlier release's default gave to the key. It
	// lasts until the key is configured, or moved to another model.
	Default *rule.Spec `json:"default,omitempty"`
}

// chosen returns the overrides that the key asked for itself.
func (c overrides) chosen() overrides {
	if c.Stranded {
		return overrides{}
	}
	if c.RuleLeft {
		return overrides{Set: c.Set}
	}
	return overrides{Set: c.Set, Rule: c.Rule}
}

func (c overrides) validate() error {
	if c.Set != nil {
		if err := c.Set.Validate(); err != nil {
			return field.Under("set", err)
		}
	}
	if c.Rule != nil {
		return field.Under("rule", c.Rule.Validate())
	}
	return nil
}

// parseOverrides reads overrides back from JSON. A key uses only overrides that came
// this way, so it behaves the same before and after it is stored.
func parseOverrides(text []byte) (c overrides, err error) {
	if err := json.Unmarshal(text, &c); err != nil {
		return c, err
	}
	return c, c.validate()
}
