import { setTimeout as sleep } from 'node:timers/promises';
import { type KafkaClient, Producer, TransactionalProducer } from '@odradek/client';

export const INPUT = 'input';
export const PARTITIONS = [0, 1, 2];

const WORDS = 'at first glance it looks like a flat star shaped spool for thread'.split(' ');
const RECORDS_PER_SEND = 3;
/** So short that each application finds more when it ends a transaction, and begins the next at once. */
const SEND_INTERVAL_MS = 20;

/** Writes numbered lines of words to the input topic, at a steady pace, until it is stopped. */
export class Input {
  /** The values that were acknowledged. The key of each is its index. */
  readonly lines: string[] = [];
  #feeding: Promise<void>;
  #isStopped = false;

  /** It begins with an aborted transaction, which every reader has to skip. */
  async start(client: KafkaClient) {
    const aborter = await TransactionalProducer.start(client, 'aborter', 60_000);
    const targets = PARTITIONS.map((partition) => ({ topic: INPUT, partition }));
    await aborter.addPartitions(targets);
    const record = { key: Buffer.from('aborted'), value: Buffer.from('aborted') };
    for (const target of targets) await aborter.send(target, [record]);
    await aborter.end('abort');

    this.#feeding = this.#feed(new Producer(client, PARTITIONS.length, { topic: INPUT }));
    // `stop` reports it.
    this.#feeding.catch(() => undefined);
  }

  async stop() {
    this.#isStopped = true;
    await this.#feeding;
  }

  async #feed(producer: Producer) {
    while (!this.#isStopped) {
      const keys = Array.from({ length: RECORDS_PER_SEND }, (_, index) => this.lines.length + index);
      const lines = keys.map((key) => [key, key * key].map((n) => WORDS[n % WORDS.length]).join(' '));
      await producer.send(
        keys.map((key, index) => ({ key: Buffer.from(String(key)), value: Buffer.from(lines[index]) })),
      );
      this.lines.push(...lines);
      await sleep(SEND_INTERVAL_MS);
    }
  }
}
