package kafkaio

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/segmentio/kafka-go"
)

// balancer spreads partitions evenly, both within each topic and over all of
// them, and leaves a partition with its owner where it can, as the owner has
// its keys cached. kafka-go's balancers give every one-partition topic to the
// same member.
type balancer struct {
	count func(topics []string) (map[string]int, error)
	// owned is this member's last assignment.
	owned atomic.Pointer[[]Partition]
	// census is set while this member is the group's leader.
	census atomic.Pointer[census]
}

// census is the partition counts that an assignment was made from.
type census struct {
	topics []string
	counts map[string]int
}

// ProtocolName implements kafka.GroupBalancer.
func (b *balancer) ProtocolName() string { return "ogd-even" }

// UserData implements kafka.GroupBalancer. It is called before each join.
func (b *balancer) UserData() ([]byte, error) {
	b.census.Store(nil)
	return json.Marshal(b.owned.Load())
}

// AssignGroups implements kafka.GroupBalancer. It counts the partitions itself,
// because kafka-go passes none at all if one topic is missing.
func (b *balancer) AssignGroups(members []kafka.GroupMember, _ []kafka.Partition) kafka.GroupMemberAssignments {
	var topics []string
	for _, member := range members {
		topics = append(topics, member.Topics...)
	}
	topics = slices.Compact(slices.Sorted(slices.Values(topics)))
	// After a failure nothing is assigned, until the watcher sees the real counts.
	counts, _ := b.count(topics)
	b.census.Store(&census{topics: topics, counts: counts})
	return assign(members, counts)
}

// seat is a member and its share, while partitions are being assigned.
type seat struct {
	kafka.GroupMember
	owned map[string][]int
	dealt map[string][]int
	load  int
}

func assign(members []kafka.GroupMember, counts map[string]int) kafka.GroupMemberAssignments {
	assignments := kafka.GroupMemberAssignments{}
	var seats []*seat
	for _, member := range members {
		s := &seat{GroupMember: member, owned: map[string][]int{}, dealt: map[string][]int{}}
		var owned []Partition
		_ = json.Unmarshal(member.UserData, &owned) // Only a preference: without it the result is as even.
		for _, p := range owned {
			s.owned[p.Topic] = append(s.owned[p.Topic], p.Index)
		}
		seats, assignments[member.ID] = append(seats, s), s.dealt
	}
	for _, topic := range slices.Sorted(maps.Keys(counts)) {
		readers := slices.DeleteFunc(slices.Clone(seats), func(s *seat) bool { return !slices.Contains(s.Topics, topic) })
		deal(topic, counts[topic], readers)
	}
	return assignments
}

// deal assigns the partitions of one topic. The remainder goes to the members
// that have the fewest so far.
func deal(topic string, count int, seats []*seat) {
	slices.SortFunc(seats, func(a, b *seat) int {
		return cmp.Or(cmp.Compare(a.load, b.load), cmp.Compare(len(b.owned[topic]), len(a.owned[topic])), cmp.Compare(a.ID, b.ID))
	})
	taken := make([]bool, count)
	offer := func(rank, index int) {
		s, share := seats[rank], (count+len(seats)-1-rank)/len(seats)
		if len(s.dealt[topic]) < share && index >= 0 && index < count && !taken[index] {
			s.dealt[topic], taken[index] = append(s.dealt[topic], index), true
			s.load++
		}
	}
	for rank, s := range seats {
		for _, index := range s.owned[topic] {
			offer(rank, index)
		}
	}
	for rank := range seats {
		for index := range count {
			offer(rank, index)
		}
	}
}
