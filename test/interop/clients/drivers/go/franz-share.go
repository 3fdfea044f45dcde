package main

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

func verdictFor(r *kgo.Record) kgo.AckStatus {
	number, _ := strconv.Atoi(string(r.Key))
	if number%10 == 3 {
		return kgo.AckReject
	}
	if number%10 == 7 && r.DeliveryCount() == 1 {
		return kgo.AckRelease
	}
	return kgo.AckAccept
}

func (d franzDriver) share(ctx context.Context, brokers []string, topic, group string, hoards bool) error {
	var failures atomic.Int64
	client, err := kgo.NewClient(d.options(brokers,
		kgo.ShareGroup(group),
		kgo.ConsumeTopics(topic),
		kgo.ShareAckCallback(func(_ *kgo.Client, results kgo.ShareAckResults) {
			for _, result := range results {
				if result.Err != nil {
					failures.Add(1)
				}
			}
		}),
	)...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachError(func(_ string, partition int32, err error) { log.Println(partition, err) })
		records := fetches.Records()
		for _, r := range records {
			fmt.Printf("got %s %d\n", r.Key, r.DeliveryCount())
		}
		if hoards && len(records) > 0 {
			<-ctx.Done()
		}
		failuresBefore := failures.Load()
		var settled []*kgo.Record
		for _, r := range records {
			verdict := verdictFor(r)
			if verdict != kgo.AckRelease {
				settled = append(settled, r)
			}
			r.Ack(verdict)
		}
		if client.FlushAcks(ctx) == nil && failures.Load() == failuresBefore {
			for _, r := range settled {
				fmt.Printf("settled %s\n", r.Key)
			}
		}
	}
	return nil
}
