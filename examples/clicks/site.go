package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

// This file stands for a site that already exists. It knows nothing of ogd.

const (
	impressionsTopic = "example-impressions"
	clicksTopic      = "example-ad-clicks"
	impressionsADay  = 20_000 // for each shop

	impressionSchema = `{"type": "record", "name": "Impression", "fields": [
		{"name": "request_id", "type": "long"},
		{"name": "shown_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
		{"name": "shop", "type": {"type": "record", "name": "Shop", "fields": [{"name": "id", "type": "string"}]}},
		{"name": "item", "type": {"type": "record", "name": "Item", "fields": [
			{"name": "price", "type": "double"}, {"name": "list_price", "type": "double"}]}},
		{"name": "position", "type": "int"}]}`
)

// shop has visitors whose log odds of a click are linear in an item's discount and its position on the page.
type shop struct {
	id                            string
	intercept, discount, position float64
}

var shops = []shop{{"books", -1, 1, -0.6}, {"shoes", -2, 4, -0.1}}

// writeADay writes the impressions of the last 24 hours, and their clicks.
func writeADay(ctx context.Context, brokers []string, registryURL string) error {
	kafka, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	if err != nil {
		return err
	}
	defer kafka.Close()
	for _, topic := range []string{impressionsTopic, clicksTopic} {
		if _, err := kadm.NewClient(kafka).CreateTopic(ctx, 3, -1, nil, topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return err
		}
	}
	registry, err := sr.NewClient(sr.URLs(registryURL))
	if err != nil {
		return err
	}
	registered, err := registry.CreateSchema(ctx, impressionsTopic+"-value", sr.Schema{Schema: impressionSchema})
	if err != nil {
		return err
	}
	records, err := simulateADay(registered.ID)
	if err != nil {
		return err
	}
	return kafka.ProduceSync(ctx, records...).FirstErr()
}

func simulateADay(schemaID int) (records []*kgo.Record, err error) {
	schema, random := avro.MustParse(impressionSchema), rand.New(rand.NewPCG(1, 2))
	header, err := new(sr.ConfluentHeader).AppendEncode(nil, schemaID, nil)
	if err != nil {
		return nil, err
	}
	count, start := impressionsADay*len(shops), time.Now().Add(-25*time.Hour)
	for i := range count {
		s, at := shops[i%len(shops)], start.Add(24*time.Hour/time.Duration(count)*time.Duration(i))
		id, discount, position := at.UnixMicro(), random.Float64()/2, random.IntN(5)
		impression, err := schema.Encode(map[string]any{
			"request_id": id, "shown_at": at, "position": position,
			"shop": map[string]any{"id": s.id}, "item": map[string]any{"price": 40 * (1 - discount), "list_price": 40.0},
		})
		if err != nil {
			return nil, err
		}
		visitor := []byte(strconv.Itoa(random.IntN(5000))) // Neither topic is keyed by shop.
		records = append(records, &kgo.Record{Topic: impressionsTopic, Key: visitor, Value: slices.Concat(header, impression)})

		if logOdds := s.intercept + s.discount*discount + s.position*float64(position); random.Float64() > 1/(1+math.Exp(-logOdds)) {
			continue
		}
		for range 1 + random.IntN(10)/9 { // One visitor in ten clicks twice.
			clickedAt := at.Add(time.Duration(random.Float64() * float64(10*time.Minute)))
			click, err := json.Marshal(map[string]any{"shop_id": s.id, "request_id": strconv.FormatInt(id, 10), "clicked_at": clickedAt})
			if err != nil {
				return nil, err
			}
			records = append(records, &kgo.Record{Topic: clicksTopic, Value: click})
		}
	}
	return records, nil
}
