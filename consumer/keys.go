package consumer

import (
	"context"

	"github.com/ogd/ogd/internal/engine"
	"github.com/ogd/ogd/internal/kafkaio"
)

// A stride is the records whose keys are loaded together, and which are applied
// before the cache is trimmed. A long one shares the trips to Redis, and the
// keys of a short one stay in the processor's cache.
const (
	shortStride = 64
	longStride  = 1024
	// strideBytes is about the most that a stride may load.
	strideBytes = 4 << 20
)

type stride struct {
	records [longStride]engine.Record
	length  int
	// missed says that the last stride needed Redis.
	missed bool
}

// nextStride returns the first few of the records, in the engine's form.
func (s *session) nextStride(records []kafkaio.Record) []engine.Record {
	if s.missed {
		s.length *= 4
	} else {
		s.length -= s.length / 8
	}
	s.length = min(max(s.length, shortStride), longStride)
	if keys := s.engine.CachedKeys(); keys > 0 {
		keyBytes := s.engine.CachedBytes()/keys + 1
		s.length = max(1, min(s.length, min(strideBytes, s.cacheBytes/2)/keyBytes))
	}
	stride := s.records[:min(len(records), s.length)]
	for i := range stride {
		from, to := &records[i], &stride[i]
		to.Key, to.Value, to.Offset = from.Key, from.Value, from.Offset
	}
	return stride
}

// trimCache keeps the cache in its bounds. Only saved keys can be evicted.
func (s *session) trimCache(ctx context.Context) error {
	// A cache that could not hold its largest key would reload it for each event.
	limit := max(s.cacheBytes, 4*s.engine.LargestKeyBytes())
	if s.tooMuchUnsaved(limit) && s.maySave() {
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	s.engine.Evict(limit)
	s.gauges.cachedBytes.Store(int64(s.engine.CachedBytes()))
	s.gauges.cachedKeys.Store(int64(s.engine.CachedKeys()))
	return nil
}

// loadKeys gives the engine all that it must know of the records' keys.
func (s *session) loadKeys(ctx context.Context, records []engine.Record) error {
	missing := s.engine.Missing(records)
	if s.missed = len(missing) > 0; !s.missed {
		return nil
	}
	s.stream.metrics.cacheMisses.Add(float64(len(missing)))
	var states [][]byte
	err := s.withRedis(ctx, func() (err error) {
		states, err = s.claim.Load(ctx, missing)
		return err
	})
	if err != nil {
		return err
	}
	var absent []string
	for i, key := range missing {
		if states[i] == nil {
			absent = append(absent, key)
		} else if err := s.load(key, states[i]); err != nil {
			return err
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return s.admit(ctx, records, absent)
}

func (s *session) load(key string, state []byte) error {
	if err := s.engine.Load(key, state); err != nil {
		return stop(cureRestore, "%v", err)
	}
	return nil
}
