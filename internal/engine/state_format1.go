package engine

import "encoding/json"

// readFormat1 reads a state of format 1 as far as its learner, and returns that.
// It has no sections: the ids always follow the epoch, with no tag.
func (h *history) readFormat1(k *entry, b []byte) (rest []byte, err error) {
	if rest, err = h.readEpoch(k, b, parseFormat1Model); err != nil {
		return nil, err
	}
	return readIDs(k, rest)
}

// parseFormat1Model reads the model of a portable state, which was its spec alone.
func parseFormat1Model(text []byte) (c Config, err error) {
	if err := json.Unmarshal(text, &c.Model); err != nil {
		return c, err
	}
	return c.FromFormat1()
}
