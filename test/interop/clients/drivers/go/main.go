// The drivers of franz-go and sarama. ../../clients.ts describes the command line.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"strings"
)

var usesWorkarounds = os.Getenv("ODRADEK_TEST_WORKAROUNDS") != "off"

type record struct{ key, value string }

type driver interface {
	produce(brokers []string, topic, codec string, records []record) error
	consume(ctx context.Context, brokers []string, topic, group string) error
}

func main() {
	var settings security
	if err := json.Unmarshal([]byte(os.Args[6]), &settings); err != nil {
		log.Fatal(err)
	}
	franz := franzDriver{settings}
	drivers := map[string]driver{"franz-go": franz, "sarama": saramaDriver{settings}}
	client, command, brokers, topic := drivers[os.Args[1]], os.Args[2], strings.Split(os.Args[3], ","), os.Args[4]
	var err error
	switch command {
	case "produce":
		err = client.produce(brokers, topic, os.Args[5], readRecords())
	case "consume":
		err = client.consume(untilEndOfInput(), brokers, topic, os.Args[5])
	case "transform":
		err = franz.transform(untilEndOfInput(), brokers, topic, os.Args[5])
	case "share", "hoard":
		err = franz.share(untilEndOfInput(), brokers, topic, os.Args[5], command == "hoard")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func readRecords() (records []record) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		key, value, _ := strings.Cut(lines.Text(), ":")
		records = append(records, record{key, value})
	}
	return records
}

func untilEndOfInput() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return ctx
}
