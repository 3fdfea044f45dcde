// npx odradek run --topic orders -- go test -count=1 ./...
package orders

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

type fields map[string]any

// The parts of Odradek's answers that this test reads.
type answer struct {
	ID       int
	Records  []struct{ Value string }
	Requests []struct {
		Broker     int
		Fault      struct{ Action string }
		Partitions []struct{ Sequence int }
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func odradek(t *testing.T, operation string, input fields) (result answer) {
	t.Helper()
	body, _ := json.Marshal(input)
	response, err := http.Post(os.Getenv("ODRADEK_ADDRESS")+"/"+operation, "application/json", bytes.NewReader(body))
	must(t, err)
	defer response.Body.Close()
	if body, _ = io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", operation, body)
	}
	must(t, json.Unmarshal(body, &result))
	return result
}

func TestEachOrderIsStoredOnce(t *testing.T) {
	servers := strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")
	producer, err := kgo.NewClient(kgo.SeedBrokers(servers...), kgo.DefaultProduceTopic("orders"))
	must(t, err)
	defer producer.Close()

	odradek(t, "inject", fields{"api": "Produce", "topic": "orders", "action": "dropResponse"})
	must(t, producer.ProduceSync(t.Context(), kgo.StringRecord("order-1")).FirstErr())
	sent := odradek(t, "requests", fields{"api": "Produce", "atLeast": 2}).Requests
	if sent[0].Fault.Action != "dropResponse" || sent[1].Partitions[0] != sent[0].Partitions[0] {
		t.Errorf("the retry did not repeat the sequence: %+v", sent)
	}

	leader := odradek(t, "leader", fields{"topic": "orders", "partition": 0}).ID
	odradek(t, "kill", fields{"broker": leader})
	must(t, producer.ProduceSync(t.Context(), kgo.StringRecord("order-2")).FirstErr())
	if last := odradek(t, "requests", fields{"api": "Produce", "last": 1}).Requests[0]; last.Broker == leader {
		t.Errorf("the last write went to the dead leader: %+v", last)
	}

	records := odradek(t, "records", fields{"topic": "orders"}).Records
	if len(records) != 2 || records[0].Value != "order-1" || records[1].Value != "order-2" {
		t.Errorf("the topic holds %+v", records)
	}
}
