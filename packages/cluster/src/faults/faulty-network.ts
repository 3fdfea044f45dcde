import {
  formatAddress,
  NetworkError,
  type Address,
  type ConnectOptions,
  type Socket,
  type ThreadPlatform,
  type Transport,
} from '@odradek/platform';
import type { FaultSource } from './broker-faults.ts';
import { FaultySocket, openLane, type Route } from './faulty-socket.ts';

/** Resolves once a packet could have gone to the peer and back, as one must to open a connection. */
function roundTrip(route: Route, address: Address, timeoutMs: number): Promise<void> {
  const outgoing = openLane(route, 'outgoing');
  const incoming = openLane(route, 'incoming');
  return new Promise((resolve, reject) => {
    const timer = route.clock.schedule(timeoutMs, () => {
      outgoing.discard();
      incoming.discard();
      reject(new NetworkError('ETIMEDOUT', `Connecting to ${formatAddress(address)} timed out`));
    });
    const arrive = (): void => {
      timer.cancel();
      resolve();
    };
    outgoing.send(0, () => incoming.send(0, arrive));
  });
}

export async function dial(
  inner: Transport,
  route: Route,
  address: Address,
  timeoutMs: number,
  options?: ConnectOptions,
): Promise<Socket> {
  const deadlineMs = route.clock.monotonicMs() + timeoutMs;
  await roundTrip(route, address, timeoutMs);
  const remainingMs = Math.max(deadlineMs - route.clock.monotonicMs(), 1);
  const dialledAtMs = route.clock.nowMs();
  return new FaultySocket(await inner.connect(address, remainingMs, options), route, dialledAtMs);
}

/**
 * Between brokers the side that dials applies the faults of both directions, since only it knows who is at
 * the other end. Whoever comes in over plain TCP is a client. HTTP stays clear, for looking on.
 */
export function withFaultyNetwork<P extends ThreadPlatform>(platform: P, faults: FaultSource): P {
  const { clock, network } = platform;
  const clients: Route = { clock, faults, peer: 'clients' };
  const connectOver =
    (transport: Transport) => (address: Address, timeoutMs: number, options?: ConnectOptions) =>
      dial(transport, { clock, faults, peer: address.port }, address, timeoutMs, options);
  const tcp: Transport = {
    listen: (address, onSocket, options) =>
      network.tcp.listen(address, (socket) => onSocket(new FaultySocket(socket, clients)), options),
    connect: connectOver(network.tcp),
  };
  const webSocket: Transport = {
    listen: (address, onSocket, options) => network.webSocket.listen(address, onSocket, options),
    connect: connectOver(network.webSocket),
  };
  return {
    ...platform,
    network: {
      tcp,
      webSocket,
      serveHttp: network.serveHttp.bind(network),
      getHttp: network.getHttp.bind(network),
      hostname: network.hostname.bind(network),
    },
  };
}
