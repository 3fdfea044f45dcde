package main

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
)

func runKafkaGo(servers []string, name string) {
	background := context.Background()
	admin := must(kafka.Dial("tcp", servers[0]))
	for _, topic := range []string{name, name + "-deleted"} {
		check(admin.CreateTopics(kafka.TopicConfig{Topic: topic, NumPartitions: 1, ReplicationFactor: 3}))
	}
	check(admin.DeleteTopics(name + "-deleted"))

	writer := kafka.Writer{Addr: kafka.TCP(servers...), Topic: name, RequiredAcks: kafka.RequireAll, BatchSize: recordCount}
	messages := make([]kafka.Message, recordCount)
	for index := range messages {
		messages[index].Value = value(index)
	}
	check(writer.WriteMessages(background, messages...))

	// Closing waits out a fetch, which lasts 10 s by default.
	consumer := kafka.NewReader(kafka.ReaderConfig{Brokers: servers, Topic: name, GroupID: name, MaxWait: time.Second})
	for range recordCount {
		fmt.Println(string(must(consumer.ReadMessage(background)).Value))
	}
	check(consumer.Close())
}
