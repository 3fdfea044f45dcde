import { EventEmitter, once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Load } from '@odradek/observer';
import { LiveCluster } from './live-cluster.ts';
import { ClusterObserver } from './observe/cluster-observer.ts';

test('the load begins anew after its topic was deleted, and only then', async () => {
  let partitions = new Map();
  onTestFinished(() => void vi.restoreAllMocks());
  const registration = { listeners: [{ host: 'never-dialled', port: 1 }], replicationEndpoint: {} };
  vi.spyOn(ClusterObserver.prototype, 'brokers', 'get').mockReturnValue([
    { status: 'running', registration },
  ]);
  vi.spyOn(ClusterObserver.prototype, 'poll').mockResolvedValue();
  vi.spyOn(ClusterObserver.prototype, 'view').mockImplementation(function () {
    this.partitions = partitions;
    return { brokers: [] };
  });
  const load = { resume: vi.fn(), close: vi.fn(), onAcknowledged: vi.fn() };
  const open = vi.spyOn(Load, 'open').mockResolvedValue(load);
  const live = new LiveCluster({ zookeeper: 'never-dialled', allowsLoad: true });
  onTestFinished(() => live.close());
  const page = new EventEmitter();
  const socket = Object.assign(new EventEmitter(), {
    send: (text) => page.emit(JSON.parse(text).type),
    terminate: vi.fn(),
  });
  live.addPage(socket);
  const startWith = async (names) => {
    partitions = new Map(names.map((name) => [name, {}]));
    await once(page, 'cluster');
    socket.emit('message', JSON.stringify({ id: 0, type: 'load', isRunning: true }));
    await once(page, 'reply');
    return open.mock.calls.length;
  };

  expect(await startWith([])).toBe(1);
  expect(await startWith([])).toBe(1);
  expect(await startWith(['odradek-load-0'])).toBe(1);
  expect(await startWith([])).toBe(2);
  expect(load.close).toHaveBeenCalledOnce();
});
