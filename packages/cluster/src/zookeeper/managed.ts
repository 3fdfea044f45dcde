import { resolve } from 'node:path';
import { UserError } from '@odradek/platform';
import { PortReservations } from '../host/ports.ts';
import { LOOPBACK, type ManagedKind } from './host/host-protocol.ts';
import { launchHost, type RunningHost } from './host/launch-host.ts';
import type { ZooKeeperProvider } from './provider.ts';

export interface ManagedOptions {
  /** Gets the file zookeeper.json, and a folder zookeeper-KIND. */
  readonly dataDirectory: string;
  /** Default: a free one. */
  readonly port?: number;
  /** The caller is going to delete the data, so the embedded server need not sync it. */
  readonly isDisposable?: boolean;
  /** Default: a warning of the process. */
  readonly onWarning?: (message: string) => void;
}

export async function startManaged(kind: ManagedKind, options: ManagedOptions): Promise<ZooKeeperProvider> {
  const {
    dataDirectory,
    port: requestedPort = 0,
    isDisposable: skipsSync = false,
    onWarning = (message: string) => process.emitWarning(message),
  } = options;
  const directory = resolve(dataDirectory, `zookeeper-${kind}`);
  const launch = (port: number): Promise<RunningHost> =>
    launchHost({ kind, directory, port, skipsSync }, onWarning);
  // A JVM binds its port seconds after it is chosen, and any connection could take it meanwhile.
  const reservations = new PortReservations();
  let host: RunningHost;
  try {
    host = await launch(
      requestedPort === 0 && kind !== 'embedded' ? await reservations.reserve() : requestedPort,
    );
  } catch (error) {
    await reservations.releaseAll();
    throw error;
  }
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
        if (!host.isRunning()) host = await launch(host.port);
      }),
    // ZooKeeper stores what it acknowledges, so a gentler end would save nothing.
    close: () => {
      isClosed = true;
      return inTurn(() => host.kill()).finally(() => reservations.releaseAll());
    },
  };
}
