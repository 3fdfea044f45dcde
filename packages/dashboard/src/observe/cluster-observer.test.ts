import { expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionPool } from '@odradek/client';
import { BrokerPoller } from './broker-poller.ts';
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

test('turns to another broker for the topics, and says so when none describes a change', async () => {
  const registrations = [1, 2].map((id) => ({
    id,
    listeners: [{ host: 'never-dialled', port: id }],
    replicationEndpoint: {},
  }));
  const membership = { registrations, metadataVersion: 1 };
  const cutPorts = new Set([1]);
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(BrokerPoller.prototype, 'poll').mockImplementation(async function () {
    Object.assign(this, { status: 'running', cache: { version: membership.metadataVersion } });
  });
  vi.spyOn(ConnectionPool.prototype, 'connect').mockImplementation(async ({ port }) => {
    if (cutPorts.has(port)) throw new Error('No answer');
    return { send: async () => ({ topics: [] }) };
  });
  const observer = new ClusterObserver({
    membership,
    refresh: async () => {},
  } as unknown as ZooKeeperWatcher);
  onTestFinished(() => observer.close());
  const viewAfterPolls = async () => {
    for (let polls = 0; polls < 3; polls++) await observer.poll();
    return observer.view();
  };

  expect(await viewAfterPolls()).toMatchObject({ partitionCount: 0, arePartitionsStale: false });
  cutPorts.add(2);
  membership.metadataVersion++;
  expect(await viewAfterPolls()).toMatchObject({ arePartitionsStale: true });
  cutPorts.clear();
  expect(await viewAfterPolls()).toMatchObject({ arePartitionsStale: false });

  // What an earlier page saw stands only as long as nothing has changed.
  observer.rest();
  expect(observer.view()).toMatchObject({ partitionCount: 0 });
  membership.metadataVersion++;
  expect(observer.view()).toMatchObject({ partitionCount: null });
  expect(await viewAfterPolls()).toMatchObject({ partitionCount: 0 });
});
