package main

import (
	"context"
	"fmt"

	"github.com/Shopify/sarama"
)

type reader struct{ done context.CancelFunc }

func (reader) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (reader) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (r reader) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Println(string(message.Value))
		session.MarkMessage(message, "")
		if message.Offset == recordCount-1 {
			r.done()
			break
		}
	}
	return nil
}

func runSarama(servers []string, name string) {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Consumer.Offsets.Initial = sarama.OffsetOldest

	admin := must(sarama.NewClusterAdmin(servers, config))
	retention := "86400000"
	detail := sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 3, ConfigEntries: map[string]*string{"retention.ms": &retention}}
	check(admin.CreateTopic(name, &detail, false))
	// It leaves out the configs that are marked as defaults.
	configs := must(admin.ListTopics())[name].ConfigEntries
	fmt.Printf("retention.ms=%s, lists segment.ms: %t\n", *configs["retention.ms"], configs["segment.ms"] != nil)

	producer := must(sarama.NewSyncProducer(servers, config))
	for index := range recordCount {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: name, Value: sarama.ByteEncoder(value(index))})
		check(err)
	}

	group := must(sarama.NewConsumerGroup(servers, name, config))
	reading, done := context.WithCancel(context.Background())
	for reading.Err() == nil {
		check(group.Consume(reading, []string{name}, reader{done}))
	}
	check(group.Close())
}
