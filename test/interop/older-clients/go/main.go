// Runs one older Go client from the creation of a topic to a commit: CLIENT SERVERS NAME.
// NAME is the topic and the group. It prints the values that it has read, and whatever else it has learnt.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"
)

const recordCount = 10

func main() {
	run := map[string]func([]string, string){"sarama": runSarama, "kafka-go": runKafkaGo}[os.Args[1]]
	run(strings.Split(os.Args[2], ","), os.Args[3])
}

func value(index int) []byte {
	return fmt.Appendf(nil, "value-%d", index)
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}
