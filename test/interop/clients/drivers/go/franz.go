package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const abortChance = 0.3

type franzDriver struct{ security }

func (d franzDriver) options(brokers []string, options ...kgo.Opt) []kgo.Opt {
	if config := d.tlsConfig(); config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	switch d.Mechanism {
	case "PLAIN":
		options = append(options, kgo.SASL(plain.Auth{User: d.User, Pass: d.Password}.AsMechanism()))
	case "SCRAM-SHA-256":
		options = append(options, kgo.SASL(scram.Auth{User: d.User, Pass: d.Password}.AsSha256Mechanism()))
	case "SCRAM-SHA-512":
		options = append(options, kgo.SASL(scram.Auth{User: d.User, Pass: d.Password}.AsSha512Mechanism()))
	}
	if d.GroupProtocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	logger := kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)
	return append(options, kgo.SeedBrokers(brokers...), kgo.WithLogger(logger))
}

func (d franzDriver) produce(brokers []string, topic, codec string, records []record) error {
	codecs := map[string]kgo.CompressionCodec{
		"none":   kgo.NoCompression(),
		"gzip":   kgo.GzipCompression(),
		"snappy": kgo.SnappyCompression(),
		"lz4":    kgo.Lz4Compression(),
		"zstd":   kgo.ZstdCompression(),
	}
	client, err := kgo.NewClient(d.options(brokers, kgo.ProducerBatchCompression(codecs[codec]))...)
	if err != nil {
		return err
	}
	defer client.Close()
	var batch []*kgo.Record
	for _, r := range records {
		batch = append(batch, &kgo.Record{Topic: topic, Key: []byte(r.key), Value: []byte(r.value)})
	}
	return client.ProduceSync(context.Background(), batch...).FirstErr()
}

func (d franzDriver) consume(ctx context.Context, brokers []string, topic, group string) error {
	client, err := kgo.NewClient(d.options(brokers, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic))...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachError(func(_ string, partition int32, err error) { log.Println(partition, err) })
		fetches.EachRecord(func(r *kgo.Record) { fmt.Printf("%s:%s\n", r.Key, r.Value) })
	}
	return nil
}

// The session commits the offsets with each transaction, and rewinds after an abort.
func (d franzDriver) transform(polling context.Context, brokers []string, topic, name string) error {
	session, err := kgo.NewGroupTransactSession(d.options(brokers,
		kgo.TransactionalID(name),
		kgo.ConsumerGroup(name),
		kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
	)...)
	if err != nil {
		return err
	}
	defer session.Close()
	for polling.Err() == nil {
		fetches := session.PollFetches(polling)
		fetches.EachError(func(_ string, partition int32, err error) { log.Println(partition, err) })
		var results []*kgo.Record
		fetches.EachRecord(func(r *kgo.Record) {
			results = append(results, &kgo.Record{Topic: name, Key: r.Key, Value: bytes.ToUpper(r.Value)})
		})
		if len(results) == 0 {
			continue
		}
		if err := session.Begin(); err != nil {
			return err
		}
		failure := session.ProduceSync(context.Background(), results...).FirstErr()
		if failure != nil {
			log.Println(failure)
		}
		shouldCommit := failure == nil && rand.Float64() >= abortChance
		if _, err := session.End(context.Background(), kgo.TransactionEndTry(shouldCommit)); err != nil {
			return err
		}
	}
	return nil
}
