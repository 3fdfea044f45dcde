import type { Address, Listener, Socket, ThreadPlatform } from '@odradek/platform';
import type {
  DigestCredentials,
  SessionHandlers,
  ZooKeeperConnector,
  ZooKeeperSession,
} from '@odradek/zookeeper';
import { LOOPBACK } from '../host/ports.ts';
import type { FaultSource } from './broker-faults.ts';
import { dial } from './faulty-network.ts';

/** The ZooKeeper client gives up sooner by itself. */
const DIAL_TIMEOUT_MS = 30_000;

type RelayPlatform = Pick<ThreadPlatform, 'clock' | 'network'>;

function forward(from: Socket, to: Socket): void {
  from.start({
    onData: (data) => {
      if (!to.write([data])) from.pause();
    },
    onDrain: () => to.resume(),
    onClose: () => to.close(),
  });
}

/** Listens for one connection, and carries it to `server` over a link that can fail. */
function openRelay(
  { clock, network }: RelayPlatform,
  faults: FaultSource,
  server: Address,
): Promise<Listener> {
  const relay = network.tcp.listen({ host: LOOPBACK, port: 0 }, (near) => {
    void relay.then((listener) => listener.close());
    dial(network.tcp, { clock, faults, peer: 'zookeeper' }, server, DIAL_TIMEOUT_MS).then(
      (far) => {
        forward(near, far);
        forward(far, near);
      },
      () => near.destroy(),
    );
  });
  return relay;
}

/**
 * node-zookeeper-client opens its own sockets, so its bytes are led through a relay in the same thread.
 * A cut then stops its pings too, and the server really expires the session.
 */
export function faultyConnector(
  connector: ZooKeeperConnector,
  platform: RelayPlatform,
  faults: FaultSource,
): ZooKeeperConnector {
  function createSession(
    timeoutMs: number,
    handlers: SessionHandlers,
    credentials?: DigestCredentials,
  ): ZooKeeperSession {
    let relay: Promise<Listener> | undefined;
    const onDisconnected = (): void => {
      void relay?.then((listener) => listener.close());
      handlers.onDisconnected();
    };
    const session = connector.createSession(timeoutMs, { ...handlers, onDisconnected }, credentials);
    return {
      connect: (server) => {
        relay = openRelay(platform, faults, server);
        void relay.then(({ address }) => session.connect(address));
      },
      // Must not overtake `connect`.
      disconnect: () => void relay?.then(() => session.disconnect()),
      close: session.close.bind(session),
      exists: session.exists.bind(session),
      getData: session.getData.bind(session),
      getChildren: session.getChildren.bind(session),
      getAcl: session.getAcl.bind(session),
      setAcl: session.setAcl.bind(session),
      multi: session.multi.bind(session),
    };
  }
  return { createSession };
}
