import { type Port, repeat, sleep, type ThreadPlatform } from '@odradek/platform';
import { formatEndpoint, type PeerRoute, RpcClient, type RpcPeer, ThreadRpc } from '@odradek/rpc';
import type { LocalBroker } from '../local-broker.ts';
import { checkPeer, type Peer } from './crash-detection.ts';
import { Ping } from './peer-messages.ts';

const DIAL_TIMEOUT_MS = 2000;
const PINGS_PER_SESSION_TIMEOUT = 4;
const RECHECK_INTERVAL_MS = 100;

export interface PeerLinkHandlers {
  readonly onConnect?: (connection: RpcPeer) => void;
  readonly onUnreachable?: () => void;
  /** A connection that was up has closed, and the check for a crash begins. */
  readonly onSuspicion: () => void;
  /** A connection that was up has closed and the peer is dead. Never called for a peer that was never reached. */
  readonly onCrash: () => void;
}

/** A control connection to one process, kept up by redialling, that notices when the process dies. */
export class PeerLink {
  readonly #local: LocalBroker;
  readonly #peer: Peer;
  readonly #handlers: PeerLinkHandlers;
  readonly #client: RpcClient | undefined;
  #connection: RpcPeer | undefined;
  /** Only the route that led to the peer can tell of its death. A stranger may be listening at any other. */
  #route: PeerRoute;
  #isUnreachable = false;
  #isChecking = false;
  #isClosed = false;

  constructor(local: LocalBroker, peer: Peer, handlers: PeerLinkHandlers) {
    this.#local = local;
    this.#peer = peer;
    this.#route = peer.address;
    this.#handlers = handlers;
    if (peer.incarnationId === local.credentials.incarnationId) {
      const [near, far] = loopbackPair(local.platform);
      local.serve(far);
      this.#connection = near;
      queueMicrotask(() => handlers.onConnect?.(near));
      return;
    }
    this.#client = new RpcClient(local.platform, {
      ...peer,
      credentials: local.credentials,
      timeoutMs: DIAL_TIMEOUT_MS,
      onRoute: (route) => (this.#route = route),
      onConnect: (connection) => this.#adopt(connection),
      onDialFailure: (error) => this.#onDialFailure(error),
    });
  }

  get connection(): RpcPeer | undefined {
    return this.#connection;
  }

  /** The latest dial failed. */
  get isUnreachable(): boolean {
    return this.#isUnreachable;
  }

  close(): void {
    this.#isClosed = true;
    this.#client?.close();
    this.#connection?.close();
    this.#connection = undefined;
  }

  #adopt(connection: RpcPeer): void {
    this.#connection = connection;
    this.#isUnreachable = false;
    this.#closeWhenSilent(connection);
    connection.onClose(() => {
      this.#connection = undefined;
      void this.#checkForCrash();
    });
    this.#handlers.onConnect?.(connection);
  }

  #onDialFailure(error: Error): void {
    if (this.#isUnreachable) return;
    this.#isUnreachable = true;
    const { brokerId, address } = this.#peer;
    this.#local.platform.logger.warn(
      `Cannot reach broker ${brokerId} at ${formatEndpoint(address)}: ${error.message}`,
    );
    this.#handlers.onUnreachable?.();
  }

  /** A link that drops every packet never closes by itself. Ticks are counted, so our own pause counts once. */
  #closeWhenSilent(connection: RpcPeer): void {
    const { platform, settings } = this.#local;
    let missedPings = 0;
    const timer = repeat(
      platform.clock,
      settings.zookeeper.sessionTimeoutMs / PINGS_PER_SESSION_TIMEOUT,
      () => {
        if (missedPings++ >= PINGS_PER_SESSION_TIMEOUT) connection.close('The peer has gone silent');
        connection.request(Ping, null, Infinity).then(
          () => (missedPings = 0),
          () => undefined,
        );
      },
    );
    connection.onClose(() => timer.cancel());
  }

  async #checkForCrash(): Promise<void> {
    const { platform, credentials, settings } = this.#local;
    if (settings.failoverMode !== 'fast' || this.#isChecking) return;
    const isDown = (): boolean => !this.#isClosed && !this.#connection;
    this.#isChecking = true;
    if (isDown() && !this.#local.isSessionLapsed()) this.#handlers.onSuspicion();
    while (isDown()) {
      // A verdict that had to wait for ZooKeeper could be long out of date, so there is none during an outage.
      const health = this.#local.isSessionLapsed()
        ? undefined
        : await checkPeer(platform, credentials, { ...this.#peer, address: this.#route });
      if (health === 'dead' && isDown()) {
        this.#handlers.onCrash();
        break;
      }
      await sleep(platform.clock, RECHECK_INTERVAL_MS);
    }
    this.#isChecking = false;
  }
}

/** Both ends of a link inside one thread, by which a broker is its own peer without touching the network. */
function loopbackPair(platform: ThreadPlatform): [RpcPeer, RpcPeer] {
  const listeners: ((message: unknown) => void)[] = [];
  const portAt = (end: 0 | 1): Port => ({
    post: (message) => queueMicrotask(() => listeners[1 - end]?.(message)),
    onMessage: (listener) => (listeners[end] = listener),
  });
  return [new ThreadRpc(platform, portAt(0)), new ThreadRpc(platform, portAt(1))];
}
