package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/zeebo/xxh3"
)

// Shards is the number of hashes over which a stream's homes and homeless
// keys are spread, so that no one node of a cluster holds them all. It is part
// of the stored format.
const Shards = 16

// NoHome is the home of a key that has not been seen.
const NoHome = -1

func (s Stream) homesHash(shard int) string { return fmt.Sprintf("ogd:{%s:homes:%d}", s.name, shard) }

// homeField is the field that holds a key's home. A home must outlive the
// deletion of its key, or a replay could accept an event that the first run
// rejected. The field is a digest, so a deleted key's text is not kept.
func homeField(key string) string {
	digest := xxh3.HashString128(key).Bytes()
	return string(digest[:])
}

func shardOf(key string) int { return int(xxh3.HashString(key) % Shards) }

// homeID says where a key's home is stored: its shard in one byte, and its homeField.
func homeID(key string) string { return string(rune(shardOf(key))) + homeField(key) }

// byShard sends one command per shard in one round trip. command gets the
// positions in keys that belong to the shard. If it returns a command with a
// list reply, the elements come back at those positions.
func (s Stream) byShard(ctx context.Context, keys []string, command func(pipe redis.Pipeliner, shard int, positions []int) *redis.Cmd) ([]any, error) {
	var positions [Shards][]int
	for i, key := range keys {
		shard := shardOf(key)
		positions[shard] = append(positions[shard], i)
	}
	var commands [Shards]*redis.Cmd
	err := s.eachShard(ctx, func(pipe redis.Pipeliner, shard int) {
		if len(positions[shard]) > 0 {
			commands[shard] = command(pipe, shard, positions[shard])
		}
	})
	if err != nil {
		return nil, err
	}
	replies := make([]any, len(keys))
	for shard, cmd := range commands {
		if cmd == nil {
			continue
		}
		elements, _ := cmd.Val().([]any)
		for i, element := range elements {
			replies[positions[shard][i]] = element
		}
	}
	return replies, nil
}

// withFields appends to args the field of each key at the given positions.
func withFields(args []any, keys []string, positions []int, field func(string) string) []any {
	for _, i := range positions {
		args = append(args, field(keys[i]))
	}
	return args
}

// Homes returns each key's home partition, or [NoHome].
func (s Stream) Homes(ctx context.Context, keys []string) ([]int, error) {
	return parseHomes(s.byShard(ctx, keys, func(pipe redis.Pipeliner, shard int, positions []int) *redis.Cmd {
		return pipe.Do(ctx, withFields([]any{"HMGET", s.homesHash(shard)}, keys, positions, homeField)...)
	}))
}

// fieldComplete is in each shard of the homes and of the homeless keys. Its
// absence tells a shard that Redis evicted from one that is merely empty.
const fieldComplete = "whole"

const assignScript = `
if ARGV[2] == 'check' and redis.call('HEXISTS', KEYS[1], '` + fieldComplete + `') == 0 then return redis.error_reply('` + homesLost + ` in this shard') end
local homes = {}
for i = 3, #ARGV do
  local first = redis.call('HSETNX', KEYS[1], ARGV[i], ARGV[1]) == 1
  homes[i - 2] = first and ARGV[1] or redis.call('HGET', KEYS[1], ARGV[i])
end
return homes`

const homesLost = "HOMESLOST"

// AssignHomes makes a partition the home of those keys that have none, and
// returns each key's home. If Redis has lost a shard of homes, it first restores
// them by scanning the keys of all the stream's partitions.
func (s Stream) AssignHomes(ctx context.Context, keys []string, partition, partitions int) ([]int, error) {
	homes, err := s.assign(ctx, keys, partition)
	if !redis.HasErrorPrefix(err, homesLost) {
		return homes, err
	}
	if err := s.RepairHomes(ctx, partitions); err != nil {
		return nil, err
	}
	return s.assign(ctx, keys, partition)
}

func (s Stream) assign(ctx context.Context, keys []string, partition int) ([]int, error) {
	return parseHomes(s.byShard(ctx, keys, func(pipe redis.Pipeliner, shard int, positions []int) *redis.Cmd {
		return pipe.Eval(ctx, assignScript, []string{s.homesHash(shard)}, withFields([]any{partition, "check"}, keys, positions, homeField)...)
	}))
}

// RepairHomes learns the homes again from what the partitions hold, if Redis has
// lost a shard of them.
func (s Stream) RepairHomes(ctx context.Context, partitions int) error {
	var marks []*redis.BoolCmd
	err := s.eachShard(ctx, func(pipe redis.Pipeliner, shard int) {
		marks = append(marks, pipe.HExists(ctx, s.homesHash(shard), fieldComplete))
	})
	if err != nil || !slices.ContainsFunc(marks, func(mark *redis.BoolCmd) bool { return !mark.Val() }) {
		return err
	}
	for index := range partitions {
		err := s.Partition(index).eachFieldPage(ctx, "*", func(page []Field) error { return s.RestoreHomes(ctx, page, index) })
		if err != nil {
			return err
		}
	}
	return s.eachShard(ctx, func(pipe redis.Pipeliner, shard int) { pipe.HSet(ctx, s.homesHash(shard), fieldComplete, "") })
}

// RestoreHomes makes a partition the home of the keys that some of its fields name,
// where they have none.
func (s Stream) RestoreHomes(ctx context.Context, fields []Field, partition int) error {
	var digests [Shards][]any
	for _, f := range fields {
		if id, ok := f.home(); ok && id != "" {
			digests[id[0]%Shards] = append(digests[id[0]%Shards], id[1:])
		}
	}
	return s.eachShard(ctx, func(pipe redis.Pipeliner, shard int) {
		if len(digests[shard]) > 0 {
			pipe.Eval(ctx, assignScript, []string{s.homesHash(shard)}, append([]any{partition, ""}, digests[shard]...)...)
		}
	})
}

func parseHomes(replies []any, err error) ([]int, error) {
	if err != nil {
		return nil, err
	}
	homes := make([]int, len(replies))
	for i, reply := range replies {
		homes[i] = NoHome
		if text, ok := reply.(string); ok {
			if homes[i], err = strconv.Atoi(text); err != nil {
				return nil, fmt.Errorf("a key's home in Redis is corrupt; run ogd state rehome: %w", err)
			}
		}
	}
	return homes, nil
}

// ForgetHomes removes all homes. A key that a partition stores or has deleted gets
// that home again, and any other gets the partition where it next appears.
func (s Stream) ForgetHomes(ctx context.Context) error {
	return s.eachShard(ctx, func(pipe redis.Pipeliner, shard int) { pipe.Unlink(ctx, s.homesHash(shard)) })
}

// eachShard sends commands for every shard in one round trip.
func (s Stream) eachShard(ctx context.Context, send func(pipe redis.Pipeliner, shard int)) error {
	pipe := s.client.Pipeline()
	for shard := range Shards {
		send(pipe, shard)
	}
	_, err := pipe.Exec(ctx)
	return describe(err)
}
