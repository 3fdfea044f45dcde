import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import type { WebSocket } from 'ws';
import type { ServerMessage } from '../messages.ts';
import { BEHIND_BYTES, MAX_QUEUED_BYTES, PageConnection, type Scene } from './page-connection.ts';

function connect(answer = () => new Promise<null>(() => undefined)) {
  const sent: ServerMessage[] = [];
  const socket = Object.assign(new EventEmitter(), {
    bufferedAmount: 0,
    send: (text: string) => sent.push(JSON.parse(text)),
    close: vi.fn(),
    terminate: vi.fn(),
  });
  return { sent, socket, page: new PageConnection(socket as unknown as WebSocket, answer) };
}

const NO_FAILOVERS: never[] = [];
const scene = (ends: number[], sampleTimes: number[] = []) =>
  ({
    cluster: {},
    failovers: NO_FAILOVERS,
    partitions: new Map(
      ends.map((highWatermark, partition) => [`t-${partition}`, { partition, highWatermark }]),
    ),
    samples: sampleTimes.map((atMs) => ({ atMs })),
  }) as unknown as Scene;

test('a slow page is sent nothing, and then one update with all that it missed', () => {
  const { sent, socket, page } = connect();
  page.show(scene([0, 0, 0], [1]));
  expect(sent.splice(0).map(({ type }) => type)).toEqual(['cluster', 'failovers', 'partitions', 'samples']);
  socket.bufferedAmount = BEHIND_BYTES + 1;
  page.show(scene([5, 0, 0], [1, 2]));
  expect(sent).toEqual([]);
  socket.bufferedAmount = 0;
  page.show(scene([5, 0, 6], [1, 2, 3]));
  expect(sent.slice(1)).toMatchObject([
    { isComplete: false, partitions: [{ highWatermark: 5 }, { highWatermark: 6 }] },
    { isComplete: false, samples: [{ atMs: 2 }, { atMs: 3 }] },
  ]);
});

test('sends the whole list when a partition has gone', () => {
  const { sent, page } = connect();
  page.show(scene([0, 0]));
  page.show(scene([0]));
  expect(sent.at(-1)).toMatchObject({ isComplete: true, partitions: [{ partition: 0 }] });
});

test('refuses a seventeenth unanswered request, and drops a page that reads no replies', async () => {
  const { sent, socket } = connect();
  for (let id = 0; id <= 16; id++) socket.emit('message', JSON.stringify({ id, type: 'groups' }));
  await expect.poll(() => sent).toMatchObject([{ type: 'refusal', id: 16 }]);
  socket.bufferedAmount = MAX_QUEUED_BYTES + 1;
  socket.emit('message', JSON.stringify({ id: 17, type: 'groups' }));
  await expect.poll(() => [sent.length, socket.terminate.mock.calls.length]).toEqual([1, 1]);
});

test.each([
  ['', -1, 'no request of the dashboard'],
  ['null', -1, 'no request of the dashboard'],
  ['{"type":"groups"}', -1, 'no request of the dashboard'],
  ['{"id":1,"type":"reset"}', 1, 'no request of the dashboard'],
  ['{"id":1,"type":"constructor"}', 1, 'no request of the dashboard'],
  ['{"id":1,"type":"act","action":"hang","brokerId":1}', 1, 'action'],
  ['{"id":1,"type":"act","action":"kill","brokerId":"1"}', 1, 'brokerId'],
  ['{"id":1,"type":"znode"}', 1, 'path'],
  ['{"id":1,"type":"records","topic":"t","partition":0.5}', 1, 'partition must be a whole number'],
  ['{"id":1,"type":"records","topic":"t","partition":-1}', 1, 'partition must be a whole number'],
])('refuses the malformed message %j, and stays connected', async (text, id, reason) => {
  const answer = vi.fn();
  const { sent, socket } = connect(answer);
  socket.emit('message', text);
  await expect.poll(() => sent).toEqual([{ type: 'refusal', id, message: expect.stringContaining(reason) }]);
  for (const untouched of [answer, socket.close, socket.terminate]) expect(untouched).not.toHaveBeenCalled();
});
