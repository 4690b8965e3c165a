// Package check looks at a deployment from outside, changes nothing, and says
// what is wrong with it.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/consumer"
	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/kafkaio"
)

type checker struct {
	service.Clients
	group    string
	report   io.Writer
	problems []error
}

// Run writes a line for each thing checked, and returns the problems.
func Run(ctx context.Context, cfg *config.Config, clients service.Clients, report io.Writer) error {
	c := &checker{Clients: clients, group: cfg.Kafka.Group, report: report}
	c.say("ok", "config", "valid")
	kafkaUp := c.judge("kafka", strings.Join(cfg.Kafka.Brokers, ", "), Kafka(ctx, c.Kafka))
	redisUp := c.judge("redis", "answers", Redis(ctx, c.Store))
	if redisUp && c.Store.Evicts(ctx) {
		c.say("note", "redis", "when full it evicts checkpoints, each of which costs a rebuild; set maxmemory-policy to noeviction")
	}
	if kafkaUp && redisUp {
		for _, stream := range cfg.Streams {
			c.stream(ctx, stream)
		}
	}
	if len(c.problems) > 0 {
		return fmt.Errorf("the check failed: %w", c.problems[0])
	}
	return nil
}

func (c *checker) say(verdict, subject, text string) {
	fmt.Fprintf(c.report, "%-5s %s: %s\n", verdict, subject, text)
}

// judge reports err, or the good news if there is any to tell.
func (c *checker) judge(subject, good string, err error) bool {
	if err != nil {
		c.say("FAIL", subject, err.Error())
		c.problems = append(c.problems, err)
	} else if good != "" {
		c.say("ok", subject, good)
	}
	return err == nil
}

func (c *checker) stream(ctx context.Context, stream consumer.Stream) {
	subject, before := "stream "+stream.Name, len(c.problems)
	topics, ok := c.topics(ctx, subject, stream)
	if !ok {
		return
	}
	c.judge(subject, "", topics.Check())
	c.judge(subject, "", topics.CheckPartitions())
	stored := c.Store.Stream(stream.Name)
	c.judge(subject, "", consumer.CheckModel(ctx, stored, stream, topics))
	keys, _, err := stored.Unsettled().Count(ctx)
	c.judge(subject, "", err)
	for index := range topics.Input.Partitions {
		head, err := stored.Partition(index).Head(ctx)
		var saved *checkpoint.Checkpoint
		if err == nil {
			saved, err = checkpoint.Read(head)
		}
		switch {
		case head.Stopped != "":
			err = fmt.Errorf("stopped: %s", head.Stopped)
		case head.Group != "" && head.Group != c.group:
			err = fmt.Errorf("the checkpoint belongs to consumer group %q, not %q; set kafka.group back, or stop the old group and run ogd state resume", head.Group, c.group)
		case saved != nil && saved.Partitions != topics.Input.Partitions:
			err = fmt.Errorf("the input's partition count changed from %d to %d; run ogd state rehome", saved.Partitions, topics.Input.Partitions)
		case saved != nil && saved.Input != consumer.Identity(topics.Input):
			err = fmt.Errorf("the input topic was recreated or replaced: it was %s; point the config back, or run ogd state resume", saved.Input)
		}
		c.judge(fmt.Sprintf("%s, partition %d", subject, index), "", err)
		keys += head.Keys
	}
	if len(c.problems) == before && topics.Input.Partitions > 0 {
		c.say("ok", subject, fmt.Sprintf("partitions %d, keys %d", topics.Input.Partitions, keys))
	}
}

// topics describes the stream's topics. One that is missing stands as the
// service would create it.
func (c *checker) topics(ctx context.Context, subject string, stream consumer.Stream) (t consumer.Topics, ok bool) {
	var missing []string
	for _, topic := range []struct {
		name string
		into *kafkaio.Topic
	}{{stream.Input, &t.Input}, {stream.Output, &t.Output}, {stream.DeadLetter, &t.DeadLetter}} {
		err := kafkaio.Retry(ctx, patience, func() (err error) {
			*topic.into, err = c.Kafka.Describe(ctx, topic.name)
			return err
		})
		if errors.Is(err, kafkaio.ErrNoTopic) {
			missing = append(missing, topic.name)
			*topic.into, err = kafkaio.Topic{Name: topic.name, Partitions: t.Input.Partitions, MaxBatchBytes: 1 << 20}, nil
		}
		if !c.judge(subject, "", err) {
			return t, false
		}
	}
	if len(missing) > 0 {
		c.say("note", subject, "ogd serve will create its missing topics: "+strings.Join(missing, ", "))
	}
	return t, true
}
