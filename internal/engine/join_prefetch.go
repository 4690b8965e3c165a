package engine

import "github.com/ogd/ogd/internal/join"

// wantedID is an id whose bucket is being fetched.
type wantedID struct {
	key  *join.Key
	hash join.IDHash
}

// FetchWaiting loads, in two fetches, most of the waiting requests that the records
// will need and that are not in memory. Without it, [Engine.Apply] fetches them one by one.
func (e *Engine) FetchWaiting(records []Record) error {
	if len(records) == 0 || e.history.epochs[e.history.at(records[len(records)-1].Offset)].model.Join() == nil {
		return nil
	}
	j := &e.joining
	j.wanted = j.wanted[:0]
	for i := range records {
		r := &records[i]
		k := e.cache.find(e.peekKey(r), r.cell)
		if !k.live() || k.join == nil || k.parts.InMemory() || r.Forwarded != nil && e.origin.Parse(r.Forwarded) != nil {
			continue
		}
		if e.decode(r) != nil || !j.on {
			continue
		}
		nowMs, sourced := e.watermark()
		if !sourced {
			nowMs = j.match.TimeMs
		}
		k.join.WantEnds(nowMs, j.match.WindowMs)
		if hash := join.HashID(j.match.ID); j.match.Role != join.NoRole && !k.join.WantID(hash) {
			j.wanted = append(j.wanted, wantedID{k.join, hash})
		}
	}
	if err := e.cache.parts.LoadWanted(); err != nil {
		return err
	}
	for _, w := range j.wanted {
		w.key.WantID(w.hash)
	}
	clear(j.wanted)
	return e.cache.parts.LoadWanted()
}
