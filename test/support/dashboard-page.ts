import { once } from 'node:events';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import type { ClusterView, Failover, LoadSample, PartitionView, Request } from '@odradek/dashboard';
import { eventually } from './eventually.ts';

/** Speaks to a dashboard as its page does, and keeps what it is told. */
export async function openPage(url: string) {
  const { host, origin, search } = new URL(url);
  const socket = new WebSocket(`ws://${host}/live${search}`, { origin });
  const calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  const page = {
    socket,
    cluster: undefined as unknown as ClusterView,
    partitions: new Map<string, PartitionView>(),
    failovers: [] as Failover[],
    samples: [] as LoadSample[],
    ask: (request: Request) =>
      new Promise<unknown>((resolve, reject) => {
        socket.send(JSON.stringify({ ...request, id: calls.size }));
        calls.set(calls.size, { resolve, reject });
      }),
    /** Resolves once the load has had more writes acknowledged, on every partition. */
    async progress(): Promise<void> {
      const ends = () =>
        [...page.partitions.values()]
          .filter(({ topic }) => topic === page.cluster.load?.topic)
          .map(({ highWatermark }) => highWatermark ?? NaN);
      const before = await eventually(() => {
        expect(Math.min(...ends())).toBeLessThan(Infinity);
        return ends();
      });
      await eventually(() => ends().forEach((end, index) => expect(end).toBeGreaterThan(before[index] + 20)));
    },
    /** The status of each step of the newest failover, once it is this broker's and is complete. */
    stepsOf: (brokerId: number) =>
      eventually(() => {
        expect(page.failovers[0]).toMatchObject({ brokerId, isComplete: true });
        return Object.fromEntries(page.failovers[0].steps.map(({ name, status }) => [name, status]));
      }),
  };
  socket.on('error', () => socket.terminate());
  socket.on('message', (data) => {
    const message = JSON.parse(String(data));
    if (message.type === 'cluster') page.cluster = message.cluster;
    if (message.type === 'failovers') page.failovers = message.failovers;
    if (message.type === 'samples') page.samples.push(...message.samples);
    if (message.type === 'reply') calls.get(message.id)?.resolve(message.result);
    if (message.type === 'refusal') calls.get(message.id)?.reject(new Error(message.message));
    if (message.type !== 'partitions') return;
    if (message.isComplete) page.partitions.clear();
    for (const view of message.partitions) page.partitions.set(`${view.topic}-${view.partition}`, view);
  });
  await once(socket, 'open');
  await eventually(() => expect(page.cluster).toBeDefined());
  return page;
}

export const EVERY_STEP_OBSERVED = {
  gone: 'observed',
  noticed: 'observed',
  elected: 'observed',
  stored: 'observed',
  cached: 'observed',
  written: 'observed',
};
