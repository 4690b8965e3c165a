package recovery

import "regexp"

// format1Stops gives the code of each stop that format 1 stored, as text alone.
// A pattern must match from the start, since the rest can quote a user's key.
var format1Stops = []struct {
	pattern string
	code    Code
}{
	{`input topic \S+ is compacted`, TopicCompacted},
	{`dead-letter topic \S+ is compacted`, TopicCompacted},
	{`topic \S+ takes only`, RecordLimit},
	{`topic \S+ no longer takes`, RecordLimit},
	{`topic \S+ has fewer partitions`, PartitionsChanged},
	{`the input's partition count changed`, PartitionsChanged},
	{`input offsets \d+ to \d+ were lost`, InputExpired},
	{`the input topic was recreated`, TopicReplaced},
	{`the input ends at`, TopicTruncated},
	{`the input cannot be read`, InputUnreadable},
	{`an output topic was recreated`, TopicReplaced},
	{`topic \S+ ends at`, TopicTruncated},
	{`topic \S+ answers input offset`, TopicTruncated},
	{`another producer has written`, OtherProducer},
	{`a replay from the checkpoint`, ReplayDiffers},
	{`the checkpoint is corrupt`, StateCorrupt},
	{`Redis has gone back`, RedisRolledBack},
	{`Redis has lost keys`, StateLost},
	{`Redis has lost the checkpoint, and the input`, StateLost},
	{`Redis has lost the checkpoint, and keys`, StateLost},
	{`Redis has lost the checkpoint, and a rebuild`, StateLost},
	{`the checkpoint belongs to another`, OtherGroup},
	{`ogd state \S+ has not finished`, CommandUnfinished},
	{`the stored keys cannot move`, ModelRefused},
	{`the checkpoint's model is not valid`, LaterRelease},
	{`the checkpoint was written by a later release`, LaterRelease},
}

func codeFromFormat1(text string) Code {
	for _, known := range format1Stops {
		if regexp.MustCompile("^" + known.pattern).MatchString(text) {
			return known.code
		}
	}
	// The one other stop was for a key that could not be loaded, in the engine's own words.
	return StateCorrupt
}
