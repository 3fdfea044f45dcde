import { expect, onTestFinished, test } from 'vitest';
import { ClusterObserver } from './cluster-observer.ts';
import type { ZooKeeperWatcher } from './zookeeper-watcher.ts';

test('counts nothing while no broker has described the topics', async () => {
  const unreachable = { id: 1, listeners: [], replicationEndpoint: {}, httpEndpoint: null };
  const zookeeper = { membership: { registrations: [unreachable] }, refresh: () => Promise.resolve() };
  const observer = new ClusterObserver(zookeeper as unknown as ZooKeeperWatcher);
  onTestFinished(() => observer.close());
  await observer.poll();
  expect(observer.view()).toMatchObject({
    partitionCount: null,
    underReplicatedCount: null,
    offlineCount: null,
    brokers: [{ id: 1, status: 'down', leaderCount: null, replicaCount: null }],
  });
});
