package stream

import (
	"cmp"

	"github.com/ogd/ogd/learner/field"
)

// DefaultCacheMB holds well over a million keys of 16 dimensions.
const DefaultCacheMB = 1024

// CacheConfig bounds the keys, of all streams together, that an instance holds in memory.
type CacheConfig struct {
	// SizeMB is shared evenly by the partitions that the instance owns. It is a
	// ceiling: memory is taken only as keys arrive.
	SizeMB int `yaml:"size_mb"`
}

// Validate fills in the default and reports a fault.
func (c *CacheConfig) Validate() error {
	c.SizeMB = cmp.Or(c.SizeMB, DefaultCacheMB)
	if c.SizeMB < 0 || c.SizeMB > 1<<24 {
		return field.Errorf("size_mb", "cache size_mb is %d; give it in megabytes, such as %d", c.SizeMB, DefaultCacheMB)
	}
	return nil
}
