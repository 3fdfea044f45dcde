import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { batchCompression } from '@odradek/protocol';
import { CompressionTypes, Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestCluster } from '../support/cluster.ts';
import { runJavaProgram } from '../support/java.ts';
import { kcat, kcatReadAll } from '../support/kcat.ts';
import { storedBatches } from '../support/replica-logs.ts';
import { lacks } from '../support/requirements.ts';

/** The TypeScript compiler: 6 MB of text, with empty lines and very long ones. */
const FILE = createRequire(import.meta.url).resolve('typescript/lib/_tsc.js');
const TEXT = readFileSync(FILE, 'utf8');
const LINES = TEXT.split('\n').slice(0, -1);

const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];

const fingerprint = (text: string) =>
  `${text.length} characters, ${createHash('sha256').update(text).digest('hex')}`;

async function writeWithKcat(servers: string[], topics: Record<string, string>) {
  // kcat drops empty lines, so each line gets its number as a key.
  const input = LINES.map((line, index) => `${index}\t${line}\n`).join('');
  for (const [codec, topic] of Object.entries(topics)) {
    await kcat(servers, ['-P', '-t', topic, '-z', codec, '-K', '\t', '-X', 'enable.idempotence=true'], {
      input,
    });
  }
}

async function writeWithKafkajs(brokers: string[], topics: Record<string, string>) {
  const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  try {
    for (const [codec, topic] of Object.entries(topics)) {
      const compression = codec === 'gzip' ? CompressionTypes.GZIP : CompressionTypes.None;
      for (let start = 0; start < LINES.length; start += 2000) {
        const messages = LINES.slice(start, start + 2000).map((value) => ({ value }));
        await producer.send({ topic, compression, messages });
      }
    }
  } finally {
    await producer.disconnect();
  }
}

async function writeWithJava(servers: string[], topics: Record<string, string>) {
  const targets = Object.entries(topics).map(([codec, topic]) => `${topic}:${codec}`);
  await runJavaProgram(new URL('../support/java/WriteLines.java', import.meta.url), [
    servers.join(),
    FILE,
    ...targets,
  ]);
}

async function readWithJava(servers: string[], topics: string[]) {
  const directory = mkdtempSync(join(tmpdir(), 'odradek-read-'));
  try {
    const program = new URL('../support/java/ReadLines.java', import.meta.url);
    await runJavaProgram(program, [servers.join(), directory, ...topics]);
    return topics.map((topic) => readFileSync(join(directory, topic), 'utf8'));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

const WRITERS = [
  { client: 'kcat', codecs: CODECS, write: writeWithKcat },
  { client: 'kafkajs', codecs: ['none', 'gzip'], write: writeWithKafkajs },
  { client: 'java', codecs: CODECS, write: writeWithJava },
].map((writer) => ({
  ...writer,
  topics: Object.fromEntries(writer.codecs.map((codec) => [codec, `${writer.client}-${codec}`])),
}));

describe.skipIf(lacks('kcat', 'java'))(
  'a text file of several megabytes in a topic with three replicas',
  () => {
    let cluster: Awaited<ReturnType<typeof startTestCluster>>;

    beforeAll(async () => {
      expect(TEXT.length).toBeGreaterThan(5_000_000);
      const names = WRITERS.flatMap(({ topics }) => Object.values(topics));
      cluster = await startTestCluster({
        topics: names.map((name) => ({ name, partitions: 1, replicationFactor: 3 })),
      });
    });
    afterAll(() => cluster?.close());

    describe.each(WRITERS)('written by $client', ({ codecs, topics, write }) => {
      beforeAll(() => write(cluster.bootstrapServers, topics));

      // librdkafka silently sends plain batches to a broker whose API versions it misreads.
      it.each(codecs)('is stored by every replica with the codec %s', (codec) => {
        for (const broker of cluster.brokers) {
          const stored = storedBatches(broker, topics[codec], 0).map((batch) => batchCompression(batch));
          expect(stored).toContain(codec);
        }
      });

      it.each(codecs)('is read back identical by kcat with the codec %s', async (codec) => {
        expect(fingerprint(await kcatReadAll(cluster.bootstrapServers, topics[codec]))).toBe(
          fingerprint(TEXT),
        );
      });

      it('is read back identical by the Java client with every codec', async () => {
        const texts = await readWithJava(cluster.bootstrapServers, Object.values(topics));
        expect(texts.map(fingerprint)).toEqual(codecs.map(() => fingerprint(TEXT)));
      });
    });
  },
);
