import { franzGo } from '../clients/franz-go.ts';
import { javaProducer } from '../clients/kafka-tools.ts';
import { kafkajsProducer } from '../clients/kafkajs.ts';
import { librdkafkaProducer } from '../clients/librdkafka.ts';
import { type Client, CODECS, type Load, megabytes } from '../clients/load.ts';
import { clientRun, cold, type Cost, warm, type Workload } from '../workload.ts';

const AT_LEAST = 1.5;

const MEMORY = {
  title: 'Resident memory of the cluster under load',
  unit: 'MB',
  ratio: { atMost: 0.17 },
  of: (cost: Cost) => cost.peakResidentMegabytes,
};

function produce(label: string, client: Client, codec: Load['codec'] = 'none'): Workload {
  const codecLabel = codec === 'none' ? 'plain' : codec;
  const cpu = {
    title: `Broker CPU per GB replicated, ${label}`,
    unit: 's',
    ratio: { atMost: 0.65 },
    of: ({ brokerCpuSeconds, count }: Cost) => (1000 * brokerCpuSeconds) / megabytes({ count }),
  };
  return {
    name: `produce-${label.toLowerCase()}-${codecLabel}`,
    title: `Produce, ${label}, ${codecLabel}`,
    atLeast: AT_LEAST,
    measure: clientRun(client, { codec }),
    extras: codec === 'none' ? [cpu, ...(label === 'franz-go' ? [MEMORY] : [])] : [],
  };
}

function produceToOne(label: string, client: Client, recordBytes: number): Workload {
  return {
    name: `produce-${label.toLowerCase()}-one-partition`,
    title: `Produce, ${label}, ${recordBytes} B to one partition`,
    atLeast: AT_LEAST,
    recordBytes,
    measure: clientRun(client, { recordBytes, partitions: 1 }),
  };
}

export const coldProduce = cold(produce('franz-go', franzGo('produce')));

export const producers = [
  ...CODECS.map((codec) => produce('Java', javaProducer, codec)),
  produceToOne('Java', javaProducer, 100),
  ...CODECS.map((codec) => produce('librdkafka', librdkafkaProducer, codec)),
  produceToOne('librdkafka', librdkafkaProducer, 1000),
  ...CODECS.map((codec) => produce('franz-go', franzGo('produce'), codec)),
  produce('kafkajs', kafkajsProducer),
  produce('kafkajs', kafkajsProducer, 'gzip'),
  {
    name: 'tls-produce',
    title: 'Produce over TLS, franz-go',
    atLeast: 1.2,
    measure: clientRun(franzGo('produce', { usesTls: true })),
  },
].map(warm);
