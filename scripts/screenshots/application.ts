// A small application on kafkajs, so that the pictures show a user's own traffic.
import { setTimeout as sleep } from 'node:timers/promises';
import { Kafka, logLevel, Partitioners } from 'kafkajs';

const SEND_INTERVAL_MS = 100;

/** `checkout` writes to the topic `orders`, and `billing` reads it. */
export async function whileApplicationRuns(brokers: string[], visit: () => Promise<void>): Promise<void> {
  const client = (clientId: string) => new Kafka({ brokers, clientId, logLevel: logLevel.NOTHING });
  const producer = client('checkout').producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = client('billing').consumer({ groupId: 'billing', maxWaitTimeInMs: 500 });
  await producer.connect();
  await consumer.subscribe({ topic: 'orders' });
  await consumer.run({ eachMessage: () => Promise.resolve() });

  const stopped = new AbortController();
  const sending = (async () => {
    for (let order = 0; !stopped.signal.aborted; order++) {
      const length = 4 + Math.round(2 * Math.sin(order / 25));
      const messages = Array.from({ length }, (_, item) => ({
        key: `order-${order}`,
        value: JSON.stringify({ order, item }),
      }));
      // The pictures show outages too.
      await producer.send({ topic: 'orders', messages }).catch(() => undefined);
      await sleep(SEND_INTERVAL_MS);
    }
  })();
  try {
    await visit();
  } finally {
    stopped.abort();
    await sending;
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
  }
}
