package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const recordsPerCycle = 10

var ctx = context.Background()

// Each prints the seconds that it took, except for latency.
var actions = map[string]func(job){
	"produce":       produce,
	"consume":       consume,
	"one-at-a-time": oneAtATime,
	"transact":      transact,
	"commit":        commit,
	"cycle":         cycle,
	"latency":       latency,
}

func timed(work func()) {
	start := time.Now()
	work()
	fmt.Println(time.Since(start).Seconds())
}

func timedSteps(count int, step func(index int)) {
	timed(func() {
		for index := range count {
			step(index)
		}
	})
}

func checkDelivery(_ *kgo.Record, err error) { check(err) }

func write(client *kgo.Client, j job, count int) {
	for index := range count {
		client.Produce(ctx, j.record(index), checkDelivery)
	}
	check(client.Flush(ctx))
}

func read(client *kgo.Client, count int, each func(*kgo.Record)) {
	received := 0
	for received < count {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		fetches.EachRecord(each)
		received += fetches.NumRecords()
	}
	if received != count {
		log.Fatalf("Read %d records of %d", received, count)
	}
}

func ignore(*kgo.Record) {}

func produce(j job) {
	client := j.connect()
	timed(func() { write(client, j, j.Count) })
}

func consume(j job) {
	timed(func() { read(j.connect(kgo.ConsumeTopics(j.Topic)), j.Count, ignore) })
}

func oneAtATime(j job) {
	client := j.connect(kgo.ProducerLinger(0))
	timedSteps(j.Count, func(index int) { check(client.ProduceSync(ctx, j.record(index)).FirstErr()) })
}

// Each transaction writes one record to each partition.
func transact(j job) {
	client := j.connect(kgo.TransactionalID(j.Topic), kgo.ProducerLinger(0))
	_, _, err := client.ProducerID(ctx)
	check(err)
	timedSteps(j.Count, func(int) {
		check(client.BeginTransaction())
		write(client, j, j.SpreadOver)
		check(client.EndTransaction(ctx, kgo.TryCommit))
	})
}

// The clock starts once the member has joined and has looked up its offsets.
func commit(j job) {
	joined := make(chan struct{})
	signal := sync.OnceFunc(func() { close(joined) })
	type offsets = map[string]map[int32]kgo.Offset
	client := j.connect(kgo.ConsumerGroup(j.Topic), kgo.ConsumeTopics(j.Topic), kgo.DisableAutoCommit(),
		kgo.AdjustFetchOffsetsFn(func(_ context.Context, found offsets) (offsets, error) {
			signal()
			return found, nil
		}))
	defer client.Close()
	<-joined
	timedSteps(j.Count, func(index int) {
		check(client.CommitRecords(ctx, &kgo.Record{Topic: j.Topic, Offset: int64(index)}))
	})
	stored, _ := must(kadm.NewClient(client).FetchOffsets(ctx, j.Topic)).Lookup(j.Topic, 0)
	if stored.At != int64(j.Count) {
		log.Fatalf("The group is at %d after %d commits", stored.At, j.Count)
	}
}

// What a test does, with clients of its own.
func cycle(j job) {
	prefix := j.Topic
	timedSteps(j.Count, func(index int) {
		j.Topic = fmt.Sprint(prefix, "-", index)
		producer := j.connect(kgo.ProducerLinger(0))
		defer producer.Close()
		admin := kadm.NewClient(producer)
		must(admin.CreateTopic(ctx, 3, 3, nil, j.Topic))
		write(producer, j, recordsPerCycle)
		consumer := j.connect(kgo.ConsumerGroup(j.Topic), kgo.ConsumeTopics(j.Topic))
		read(consumer, recordsPerCycle, ignore)
		check(consumer.CommitUncommittedOffsets(ctx))
		consumer.Close()
		must(admin.DeleteTopic(ctx, j.Topic))
	})
}

// Writes to one partition at a steady rate, and prints the median and the 99th percentile of the milliseconds until a
// consumer has each record. They count from when it was due, so a stall delays every record that it holds back.
func latency(j job) {
	producer, consumer := j.connect(kgo.ProducerLinger(0)), j.connect(kgo.ConsumeTopics(j.Topic))
	// One record ahead of the others opens the connections.
	write(producer, j, 1)
	read(consumer, 1, ignore)
	start := time.Now()
	due := func(offset int) time.Time {
		return start.Add(time.Duration(offset) * time.Second / time.Duration(j.PerSecond))
	}
	go func() {
		for offset := 1; offset < j.Count; offset++ {
			// time.Sleep may round up to a millisecond.
			for wait := time.Until(due(offset)); wait > 0; wait = time.Until(due(offset)) {
				span := syscall.NsecToTimespec(wait.Nanoseconds())
				_ = syscall.Nanosleep(&span, nil)
			}
			producer.Produce(ctx, j.record(offset), checkDelivery)
		}
	}()
	var delaysMs []float64
	read(consumer, j.Count-1, func(record *kgo.Record) {
		delaysMs = append(delaysMs, 1000*time.Since(due(int(record.Offset))).Seconds())
	})
	slices.Sort(delaysMs)
	fmt.Println(delaysMs[len(delaysMs)/2], delaysMs[len(delaysMs)*99/100])
}
