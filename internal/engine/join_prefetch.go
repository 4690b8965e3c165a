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
	if len(records) == 0 {
		return nil
	}
	config := &e.history.epochs[e.history.at(records[len(records)-1].Offset)]
	if config.model.Join() == nil {
		return nil
	}
	j := &e.joining
	for i := range records {
		r := &records[i]
		switch k := e.cache.find(e.peekKey(r), r.cell); {
		case !k.live() || k.join == nil:
		case k.parts.InMemory():
			e.key = config.Format.AppendGuessedID(e.key[:0], r.Value)
			k.join.Prefetch(e.key, &j.prefetcher)
		default:
			e.wantWaiting(k.join, r)
		}
	}
	j.prefetcher.Run()
	err := e.cache.parts.LoadWanted()
	if err == nil {
		for _, w := range j.wanted {
			w.key.WantID(w.hash)
		}
		err = e.cache.parts.LoadWanted()
	}
	clear(j.wanted)
	j.wanted = j.wanted[:0]
	return err
}

// wantWaiting asks for the parts that a record will need of its key's join.
func (e *Engine) wantWaiting(key *join.Key, r *Record) {
	j := &e.joining
	if r.Forwarded != nil && e.origin.Parse(r.Forwarded) != nil || e.decode(r) != nil || !j.on {
		return
	}
	nowMs, sourced := e.watermark()
	if !sourced {
		nowMs = j.match.TimeMs
	}
	key.WantEnds(nowMs, j.match.WindowMs)
	if hash := join.HashID(j.match.ID); j.match.Role != join.NoRole && !key.WantID(hash) {
		j.wanted = append(j.wanted, wantedID{key, hash})
	}
}
