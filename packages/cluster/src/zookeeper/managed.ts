import { resolve } from 'node:path';
import { UserError } from '@odradek/platform';
import { LOOPBACK, type ManagedKind } from './host/host-protocol.ts';
import { launchHost } from './host/launch-host.ts';
import type { ZooKeeperProvider } from './provider.ts';

export async function startManaged(
  kind: ManagedKind,
  dataDirectory: string,
  port: number,
): Promise<ZooKeeperProvider> {
  const directory = resolve(dataDirectory, `zookeeper-${kind}`);
  let host = await launchHost({ kind, directory, port });
  let isClosed = false;

  let previous: Promise<unknown> = Promise.resolve();
  const inTurn = (step: () => Promise<void>): Promise<void> => {
    const result = previous.then(step);
    previous = Promise.allSettled([result]);
    return result;
  };

  return {
    kind,
    connectString: `${LOOPBACK}:${host.port}`,
    passedOver: [],
    kill: () => inTurn(() => host.kill()),
    start: () =>
      inTurn(async () => {
        if (isClosed) throw new UserError('This ZooKeeper has been closed');
        if (!host.isRunning()) host = await launchHost({ kind, directory, port: host.port });
      }),
    // ZooKeeper stores what it acknowledges, so a gentler end would save nothing.
    close: () => {
      isClosed = true;
      return inTurn(() => host.kill());
    },
  };
}
