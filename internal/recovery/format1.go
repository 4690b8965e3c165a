package recovery

import "regexp"

// format1Stops gives the code of each stop that format 1 stored, as text alone.
// A pattern must match from the start, since the rest can quote a user's key.
var format1Stops = []struct {
	pattern string
	code    Code
}{
	{`input topic \S+ is compacted`, InputCompacted},
	{`dead-letter topic \S+ is compacted`, DeadLettersCompacted},
	{`topic \S+ takes only`, BatchLimitTooSmall},
	{`topic \S+ no longer takes`, OutputTooLarge},
	{`topic \S+ has fewer partitions`, TooFewPartitions},
	{`the input's partition count changed`, PartitionsChanged},
	{`input offsets \d+ to \d+ were lost`, InputExpired},
	{`the input topic was recreated`, InputReplaced},
	{`the input ends at`, InputTruncated},
	{`the input cannot be read`, InputUnreadable},
	{`an output topic was recreated`, OutputReplaced},
	{`topic \S+ ends at`, OutputTruncated},
	{`topic \S+ answers input offset`, OutputAhead},
	{`another producer has written`, OtherProducer},
	{`a replay from the checkpoint`, ReplayDiffers},
	{`the checkpoint is corrupt`, CheckpointCorrupt},
	{`Redis has gone back`, RedisRolledBack},
	{`Redis has lost keys`, HomelessKeysLost},
	{`Redis has lost the checkpoint, and the input`, RebuildInputExpired},
	{`Redis has lost the checkpoint, and keys`, RebuildAfterEdit},
	{`Redis has lost the checkpoint, and a rebuild`, RebuildDiffers},
	{`the checkpoint belongs to another`, OtherGroup},
	{`ogd state resume has not finished`, ResumeUnfinished},
	{`ogd state \S+ has not finished`, CommandUnfinished},
	{`the stored keys cannot move`, ModelRefused},
	{`the checkpoint's model is not valid`, ModelInvalid},
	{`the checkpoint was written by a later release`, LaterRelease},
}

func codeFromFormat1(text string) Code {
	for _, known := range format1Stops {
		if regexp.MustCompile("^" + known.pattern).MatchString(text) {
			return known.code
		}
	}
	// The one other stop was for a key that could not be loaded, in the engine's own words.
	return KeyCorrupt
}
