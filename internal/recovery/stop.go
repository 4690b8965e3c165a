package recovery

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Code says why a partition has stopped. Codes are stored, and shown by the
// API, so they never change.
type Code string

// The codes. docs/guarantees.md explains each.
const (
	InputCompacted       Code = "input_compacted"
	DeadLettersCompacted Code = "dead_letters_compacted"
	BatchLimitTooSmall   Code = "batch_limit_too_small"
	OutputTooLarge       Code = "output_too_large"
	TooFewPartitions     Code = "too_few_partitions"
	PartitionsChanged    Code = "partitions_changed"

	InputExpired    Code = "input_expired"
	InputReplaced   Code = "input_replaced"
	InputTruncated  Code = "input_truncated"
	InputUnreadable Code = "input_unreadable"
	OutputReplaced  Code = "output_replaced"
	OutputTruncated Code = "output_truncated"
	OutputAhead     Code = "output_ahead"
	OtherProducer   Code = "other_producer"
	ReplayDiffers   Code = "replay_differs"

	CheckpointCorrupt   Code = "checkpoint_corrupt"
	KeyCorrupt          Code = "key_corrupt"
	RedisRolledBack     Code = "redis_rolled_back"
	HomelessKeysLost    Code = "homeless_keys_lost"
	RebuildInputExpired Code = "rebuild_input_expired"
	RebuildAfterEdit    Code = "rebuild_after_edit"
	RebuildDiffers      Code = "rebuild_differs"

	OtherGroup        Code = "other_group"
	CommandUnfinished Code = "command_unfinished"
	ResumeUnfinished  Code = "resume_unfinished"
	ModelRefused      Code = "model_refused"
	ModelInvalid      Code = "model_invalid"
	LaterRelease      Code = "later_release"
)

// cure is what an operator should do about a stop.
type cure struct {
	// advice must not hold "; ", which divides it from the cause in a stored stop.
	advice string
	// resumable says that `ogd state resume` may restart the partition.
	resumable bool
}

var (
	acceptLoss = cure{"to accept the loss and go on, run ogd state resume", true}
	restore    = cure{"restore a backup with ogd state import, or go on from the published points with ogd state resume", true}
	rehome     = cure{"run ogd state rehome", false}
	uncompact  = cure{"set its cleanup.policy to delete", false}
)

var cures = map[Code]cure{
	InputCompacted:       uncompact,
	DeadLettersCompacted: uncompact,
	BatchLimitTooSmall:   {fmt.Sprintf("raise its max.message.bytes to %d or more", minBatchBytes), false},
	OutputTooLarge:       {"raise its max.message.bytes again", false},
	TooFewPartitions:     rehome,
	PartitionsChanged:    rehome,

	InputExpired:    acceptLoss,
	InputReplaced:   acceptLoss,
	InputTruncated:  acceptLoss,
	InputUnreadable: {"delete the records up to there with kafka-delete-records, then run ogd state resume", true},
	OutputReplaced:  acceptLoss,
	OutputTruncated: acceptLoss,
	OutputAhead:     acceptLoss,
	OtherProducer:   {"stop that producer, then run ogd state resume", true},
	ReplayDiffers:   acceptLoss,

	CheckpointCorrupt:   restore,
	KeyCorrupt:          restore,
	RedisRolledBack:     restore,
	HomelessKeysLost:    {"restore a backup with ogd state import, or let them start again with ogd state resume", true},
	RebuildInputExpired: restore,
	RebuildAfterEdit:    restore,
	RebuildDiffers:      restore,

	OtherGroup:        {"set kafka.group back, or stop that group and move the stream with ogd state resume", true},
	CommandUnfinished: {"let it finish, or run it again", false},
	ResumeUnfinished:  {"let it finish, or run it again", true},
	ModelRefused:      {"mend the model as the cause says, and restart this instance", false},
	ModelInvalid:      {"run the release that wrote it", false},
	LaterRelease:      {"upgrade this instance", false},
}

// Codes lists every code of this release.
func Codes() []Code { return slices.Sorted(maps.Keys(cures)) }

// Stop is an error that ends the work on a partition until an operator acts.
type Stop struct {
	Code        Code
	Cause, Cure string
}

func stop(code Code, format string, args ...any) error {
	return &Stop{Code: code, Cause: fmt.Sprintf(format, args...), Cure: cures[code].advice}
}

// Message gives the cause and the cure.
func (s *Stop) Message() string { return s.Cause + "; " + s.Cure }

// Error returns "[code] cause; cure". A stop is stored as this same text, which
// a person or an earlier release can also read.
func (s *Stop) Error() string { return "[" + string(s.Code) + "] " + s.Message() }

// Resumable reports whether `ogd state resume` may restart the partition. It
// is false for a code that this release does not know.
func (s *Stop) Resumable() bool { return cures[s.Code].resumable }

// ParseStop reads a stored stop. It returns nil for the empty text of a
// partition that has not stopped.
func ParseStop(stored string) *Stop {
	if stored == "" {
		return nil
	}
	s := &Stop{Cause: stored}
	if rest, coded := strings.CutPrefix(stored, "["); coded {
		code, message, _ := strings.Cut(rest, "] ")
		s.Code, s.Cause = Code(code), message
	} else {
		s.Code = codeFromFormat1(stored)
	}
	if i := strings.LastIndex(s.Cause, "; "); i >= 0 {
		s.Cause, s.Cure = s.Cause[:i], s.Cause[i+len("; "):]
	}
	return s
}
