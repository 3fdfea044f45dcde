// The benchmark's franz-go client. It takes one job as JSON, checks the outcome, and prints its figures.
// With the argument "kfake" it is three brokers of franz-go's fake cluster instead.
package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The fields of Load in ../load.ts, and those that ../franz-go.ts adds.
type job struct {
	Action, Servers, PayloadFile, CaFile string
	Topic, Codec                         string
	Count, Keys, SpreadOver, PerSecond   int
	payloads                             [][]byte
}

var codecs = map[string]kgo.CompressionCodec{
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func main() {
	if os.Args[1] == "kfake" {
		cluster := must(kfake.NewCluster(kfake.NumBrokers(3)))
		fmt.Println(strings.Join(cluster.ListenAddrs(), ","))
		must(io.Copy(io.Discard, os.Stdin))
		return
	}
	var j job
	check(json.Unmarshal([]byte(os.Args[1]), &j))
	j.payloads = bytes.Split(bytes.TrimSuffix(must(os.ReadFile(j.PayloadFile)), []byte("\n")), []byte("\n"))
	actions[j.Action](j)
}

func (j job) connect(options ...kgo.Opt) *kgo.Client {
	codec, isCompressed := codecs[j.Codec]
	if !isCompressed {
		codec = kgo.NoCompression()
	}
	options = append(options, kgo.SeedBrokers(strings.Split(j.Servers, ",")...), kgo.ProducerBatchCompression(codec))
	if j.SpreadOver > 0 {
		options = append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	}
	if j.CaFile != "" {
		config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "localhost"}
		config.RootCAs.AppendCertsFromPEM(must(os.ReadFile(j.CaFile)))
		options = append(options, kgo.DialTLSConfig(config))
	}
	return must(kgo.NewClient(options...))
}

func (j job) record(index int) *kgo.Record {
	record := &kgo.Record{Topic: j.Topic, Value: j.payloads[index%len(j.payloads)]}
	if j.Keys > 0 {
		record.Key = fmt.Appendf(nil, "key-%08d", index%j.Keys)
	}
	if j.SpreadOver > 0 {
		record.Partition = int32(index % j.SpreadOver)
	}
	return record
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
