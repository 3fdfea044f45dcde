import { NetworkError, nodeClock, nodeNetwork, sleep } from '@odradek/platform';
import { LOOPBACK } from '../host/host-protocol.ts';

const START_DEADLINE_MS = 90_000;
const PROBE_DEADLINE_MS = 500;
const PROBE_INTERVAL_MS = 20;

export function explainListenError(error: unknown, port: number): never {
  throw error instanceof NetworkError && error.code === 'EADDRINUSE'
    ? new Error(`port ${port} is in use`)
    : error;
}

/** Or we might take a stranger's ZooKeeper for ours. */
export async function assertPortFree(port: number): Promise<void> {
  const listener = await nodeNetwork.tcp
    .listen({ host: LOOPBACK, port }, (socket) => socket.destroy())
    .catch((error: unknown) => explainListenError(error, port));
  listener.close();
}

async function isServing(port: number): Promise<boolean> {
  const socket = await nodeNetwork.tcp
    .connect({ host: LOOPBACK, port }, PROBE_DEADLINE_MS)
    .catch(() => undefined);
  if (!socket) return false;
  // While it starts, ZooKeeper can accept a connection and never answer.
  const deadline = nodeClock.schedule(PROBE_DEADLINE_MS, () => socket.destroy());
  let answer = '';
  await new Promise((onClose) => {
    socket.start({ onData: (data) => (answer += data.toString()), onClose });
    socket.write([Buffer.from('srvr')]);
  });
  deadline.cancel();
  return answer.includes('Mode: ');
}

export async function waitUntilServing(port: number): Promise<void> {
  const deadlineMs = nodeClock.monotonicMs() + START_DEADLINE_MS;
  while (!(await isServing(port))) {
    if (nodeClock.monotonicMs() > deadlineMs)
      throw new Error(`no answer on port ${port} in ${START_DEADLINE_MS} ms`);
    await sleep(nodeClock, PROBE_INTERVAL_MS);
  }
}
