import { expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionPool } from '@odradek/client';
import { NetworkError } from '@odradek/platform';
import { ListOffsetsTimestamp } from '@odradek/protocol';
import type { PartitionView } from '../messages.ts';
import type { ClusterObserver } from '../observe/cluster-observer.ts';
import { TopicReader } from './topic-reader.ts';

test('takes a leader that hangs up for an outage, and does not guess at its security', async () => {
  const view = { topic: 'orders', partition: 0, leader: 2 } as PartitionView;
  const registration = { id: 2, listeners: [{ host: 'never-dialled', port: 1 }], replicationEndpoint: {} };
  const observer = {
    security: {},
    partitions: new Map([['orders-0', view]]),
    brokers: [{ status: 'running', registration }],
  };
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(ConnectionPool.prototype, 'connect').mockRejectedValue(
    new NetworkError('ECONNRESET', 'It closed the connection (does it want TLS?)'),
  );
  const reader = new TopicReader(observer as unknown as ClusterObserver, 'orders');
  onTestFinished(() => reader.close());
  await reader.listOffsets([view], ListOffsetsTimestamp.LATEST);
  expect(reader.gaps).toEqual([{ subject: 0, reason: 'broker 2 cannot be reached' }]);
});
