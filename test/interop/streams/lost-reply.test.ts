import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { lacks } from '../../support/requirements.ts';
import { WORD_COUNTS } from '../exactly-once/word-count.ts';

it.skipIf(lacks('java'))(
  'Kafka Streams runs its tasks though the reply that assigned them was lost',
  { timeout: 400_000 },
  async () => {
    await WORD_COUNTS.streams.install();
    const cluster = await startTestCluster({
      brokers: 1,
      topics: ['lines', 'counts'].map((name) => ({ name, partitions: 1 })),
      // The internal topics exist by then. After two lost epochs the member would be fenced, and join anew.
      overrides: { 'group.streams.initial.rebalance.delay.ms': 1500 },
      zookeeper: 'embedded',
    });
    onTestFinished(() => cluster.close());
    await cluster.produce('lines', ['to be or not']);
    const allButTheJoin = { api: 'StreamsGroupHeartbeat', skip: 1, count: 'unlimited' } as const;
    const fault = await cluster.inject({ ...allButTheJoin, action: 'dropResponse' });
    const child = await WORD_COUNTS.streams.start([
      'transform',
      cluster.bootstrapServers.join(),
      'lines',
      'counts',
    ]);
    const exit = once(child, 'exit');
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await exit;
    });
    child.stderr.resume();

    const timeoutMs = 60_000;
    await cluster.waitForGroup('counts', { stable: true, timeoutMs });
    await fault.clear();
    expect(await cluster.records('counts', { count: 4, timeoutMs })).toHaveLength(4);
  },
);
