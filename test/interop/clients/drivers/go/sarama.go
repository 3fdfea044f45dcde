package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

type saramaDriver struct{ security }

func (d saramaDriver) config() *sarama.Config {
	config := sarama.NewConfig()
	config.Net.TLS.Config = d.tlsConfig()
	config.Net.TLS.Enable = config.Net.TLS.Config != nil
	sasl := &config.Net.SASL
	sasl.Enable = d.Mechanism != ""
	sasl.Mechanism, sasl.User, sasl.Password = sarama.SASLMechanism(d.Mechanism), d.User, d.Password
	hashes := map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}
	sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: hashes[d.Mechanism]} }
	return config
}

// sarama leaves SCRAM itself to the application.
type scramClient struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

func (c *scramClient) Begin(user, password, authorizationID string) error {
	client, err := c.hash.NewClient(user, password, authorizationID)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}

func (d saramaDriver) produce(brokers []string, topic, codec string, records []record) error {
	config := d.config()
	config.Producer.Return.Successes = true // SyncProducer insists on it.
	if usesWorkarounds {
		config.Producer.Retry.Max = 300 // The default of 3 gives a failover only 300 ms.
	}
	if err := config.Producer.Compression.UnmarshalText([]byte(codec)); err != nil {
		return err
	}
	producer, err := sarama.NewSyncProducer(brokers, config)
	if err != nil {
		return err
	}
	defer producer.Close()
	var batch []*sarama.ProducerMessage
	for _, r := range records {
		batch = append(batch, &sarama.ProducerMessage{
			Topic: topic,
			Key:   sarama.StringEncoder(r.key),
			Value: sarama.StringEncoder(r.value),
		})
	}
	err = producer.SendMessages(batch)
	if failures, ok := errors.AsType[sarama.ProducerErrors](err); ok {
		for _, failure := range failures {
			log.Println(failure)
		}
	}
	return err
}

func (d saramaDriver) consume(ctx context.Context, brokers []string, topic, group string) error {
	config := d.config()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	member, err := sarama.NewConsumerGroup(brokers, group, config)
	if err != nil {
		return err
	}
	// Consume lasts for one generation; sarama leaves it to the application to join the next.
	for ctx.Err() == nil {
		if err := member.Consume(ctx, []string{topic}, d); err != nil {
			// It gives up if it finds no coordinator within a few tries.
			if !usesWorkarounds {
				return err
			}
			log.Println(err)
			time.Sleep(config.Metadata.Retry.Backoff)
		}
	}
	return member.Close()
}

func (saramaDriver) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaDriver) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (saramaDriver) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Printf("%s:%s\n", message.Key, message.Value)
		session.MarkMessage(message, "")
	}
	return nil
}
