package kafkaio

import (
	"cmp"
	"context"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Generation is the time between two rebalances. It cannot fence a writer: a
// paused member does not know that its generation has ended.
type Generation struct {
	// Assigned are this member's partitions, by topic and index.
	Assigned []Partition

	client     *Client
	generation *kafka.Generation
}

func (g *Group) newGeneration(generation *kafka.Generation) *Generation {
	next := &Generation{client: g.client, generation: generation}
	for topic, assignments := range generation.Assignments {
		for _, assignment := range assignments {
			next.Assigned = append(next.Assigned, Partition{topic, assignment.ID})
		}
	}
	slices.SortFunc(next.Assigned, func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
	g.balancer.owned.Store(new(slices.Clone(next.Assigned)))
	// Only the leader watches the partition counts, as only its rejoining makes the group rebalance.
	if census := g.balancer.census.Load(); census != nil {
		next.start(func(ctx context.Context) { g.client.watchPartitions(ctx, census) })
	}
	return next
}

// Run calls work with a context that ends with the generation, and returns when
// work does. The member joins again only after that, so work can finish with
// its partitions first. If work returns early, the generation ends.
func (g *Generation) Run(work func(context.Context)) {
	done := make(chan struct{})
	g.start(func(ctx context.Context) {
		defer close(done)
		work(ctx)
	})
	<-done
}

// start gives work an ordinary context: kafka-go's ends with an error of its
// own in place of context.Canceled.
func (g *Generation) start(work func(context.Context)) {
	g.generation.Start(func(generation context.Context) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer context.AfterFunc(generation, cancel)()
		if generation.Err() != nil {
			cancel()
		}
		work(ctx)
	})
}

// Alive returns nil if the coordinator still counts this member in this
// generation, as it does until a rebalance completes, and otherwise ErrNotMember.
func (g *Generation) Alive(ctx context.Context) error {
	return g.client.atCoordinator(ctx, "checking membership of", func(b *broker) error {
		response, err := ask[*kmsg.HeartbeatResponse](ctx, g.client, b, &kmsg.HeartbeatRequest{
			Version: 2, Group: g.generation.GroupID, Generation: g.generation.ID, MemberID: g.generation.MemberID,
		})
		if err != nil || kafka.Error(response.ErrorCode) == kafka.RebalanceInProgress {
			return err
		}
		return brokerError(response.ErrorCode, nil)
	})
}

// Commit stores the group's offset in a partition, with its metadata.
func (g *Generation) Commit(ctx context.Context, p Partition, offset int64, metadata string) error {
	return g.client.commit(ctx, g.generation.ID, g.generation.MemberID, Commit{p, offset, metadata})
}

// Commit is an offset of a partition, with a note.
type Commit struct {
	Partition
	Offset   int64
	Metadata string
}

// Commit stores offsets for a group that has no members.
func (c *Client) Commit(ctx context.Context, commits ...Commit) error {
	return c.commit(ctx, -1, "", commits...)
}

func (c *Client) commit(ctx context.Context, generation int32, member string, commits ...Commit) error {
	request := &kmsg.OffsetCommitRequest{Version: 6, Group: c.config.Group, Generation: generation, MemberID: member}
	for _, commit := range commits {
		i := slices.IndexFunc(request.Topics, func(t kmsg.OffsetCommitRequestTopic) bool { return t.Topic == commit.Topic })
		if i < 0 {
			i, request.Topics = len(request.Topics), append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: commit.Topic})
		}
		request.Topics[i].Partitions = append(request.Topics[i].Partitions, kmsg.OffsetCommitRequestTopicPartition{
			Partition: int32(commit.Index), Offset: commit.Offset, LeaderEpoch: -1, Metadata: &commit.Metadata,
		})
	}
	return c.atCoordinator(ctx, "committing an offset of", func(b *broker) error {
		response, err := ask[*kmsg.OffsetCommitResponse](ctx, c, b, request)
		if err != nil {
			return err
		}
		answered := 0
		for _, topic := range response.Topics {
			for _, result := range topic.Partitions {
				answered, err = answered+1, cmp.Or(err, brokerError(result.ErrorCode, nil))
			}
		}
		if answered != len(commits) {
			return errMalformed
		}
		return err
	})
}

// Committed returns what the group last committed in a partition. The offset
// is -1 if there is nothing.
func (c *Client) Committed(ctx context.Context, p Partition) (offset int64, metadata string, err error) {
	offset = -1
	err = c.atCoordinator(ctx, "reading an offset of", func(b *broker) error {
		response, err := ask[*kmsg.OffsetFetchResponse](ctx, c, b, &kmsg.OffsetFetchRequest{
			Version: 5, Group: c.config.Group,
			Topics: []kmsg.OffsetFetchRequestTopic{{Topic: p.Topic, Partitions: []int32{int32(p.Index)}}},
		})
		if err != nil || kafka.Error(response.ErrorCode) == kafka.GroupIdNotFound {
			return err
		}
		if err := brokerError(response.ErrorCode, nil); err != nil {
			return err
		}
		if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
			return errMalformed
		}
		result := response.Topics[0].Partitions[0]
		if offset = result.Offset; result.Metadata != nil {
			metadata = *result.Metadata
		}
		return brokerError(result.ErrorCode, nil)
	})
	return offset, metadata, err
}

// Members returns how many members the group has.
func (c *Client) Members(ctx context.Context) (members int, err error) {
	err = c.atCoordinator(ctx, "describing", func(b *broker) error {
		response, err := ask[*kmsg.DescribeGroupsResponse](ctx, c, b, &kmsg.DescribeGroupsRequest{
			Version: 4, Groups: []string{c.config.Group},
		})
		if err != nil {
			return err
		}
		if len(response.Groups) != 1 {
			return errMalformed
		}
		members = len(response.Groups[0].Members)
		return brokerError(response.Groups[0].ErrorCode, nil)
	})
	return members, err
}
