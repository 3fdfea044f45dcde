import type { Address, Clock, Socket, SocketHandlers } from '@odradek/platform';
import { CLEAR_LINK, type FaultSource, type Link, type Peer } from './broker-faults.ts';
import { Lane } from './lane.ts';

/** Like a TCP window: beyond this much held in one direction, the sender has to wait. */
export const WINDOW_BYTES = 4 * 1024 * 1024;

export interface Route {
  readonly clock: Clock;
  readonly faults: FaultSource;
  readonly peer: Peer;
}

const linkOf = ({ faults, peer }: Route): Link => faults.current().links[peer] ?? CLEAR_LINK;

export function openLane(route: Route, direction: 'outgoing' | 'incoming', onEmpty?: () => void): Lane {
  const { clock, faults } = route;
  return new Lane({ clock, faults, onEmpty, flow: () => linkOf(route)[direction] });
}

/** A socket whose link can be cut or slowed. Closing travels over the link too, so a cut hides it. */
export class FaultySocket implements Socket {
  readonly #inner: Socket;
  readonly #route: Route;
  readonly #dialledAtMs: number;
  readonly #outgoing: Lane;
  readonly #incoming: Lane;
  #handlers: SocketHandlers | undefined;
  #isPausedByOwner = false;
  #isPausedByWindow = false;
  #owesDrain = false;
  #isClosing = false;
  #isClosed = false;

  constructor(inner: Socket, route: Route, dialledAtMs = route.clock.nowMs()) {
    this.#inner = inner;
    this.#route = route;
    this.#dialledAtMs = dialledAtMs;
    this.#outgoing = openLane(route, 'outgoing', () => this.#onOutgoingEmpty());
    this.#incoming = openLane(route, 'incoming', () => this.#onIncomingEmpty());
  }

  get unsentBytes(): number | undefined {
    return this.#inner.unsentBytes;
  }

  get remoteAddress(): Address {
    return this.#inner.remoteAddress;
  }

  get tlsPeer(): Socket['tlsPeer'] {
    return this.#inner.tlsPeer;
  }

  start(handlers: SocketHandlers): void {
    this.#handlers = handlers;
    this.#inner.start({
      onData: (data) => this.#onData(data, handlers),
      onDrain: () => handlers.onDrain?.(),
      onClose: (error) => {
        this.#outgoing.discard();
        if (this.#isClosing) this.#finish(error);
        else this.#incoming.send(0, () => this.#finish(error));
      },
    });
  }

  write(parts: readonly Uint8Array[]): boolean {
    if (this.#outgoing.isClear) return this.#inner.write(parts);
    if (this.#isClosing || this.#isClosed) return true;
    const sizeBytes = parts.reduce((sum, part) => sum + part.length, 0);
    this.#outgoing.send(sizeBytes, () => this.#inner.write(parts));
    this.#owesDrain ||= this.#outgoing.heldBytes > WINDOW_BYTES;
    return !this.#owesDrain;
  }

  pause(): void {
    this.#isPausedByOwner = true;
    this.#inner.pause();
  }

  resume(): void {
    this.#isPausedByOwner = false;
    if (!this.#isPausedByWindow) this.#inner.resume();
  }

  close(): void {
    this.#end(() => this.#inner.close());
  }

  destroy(): void {
    this.#end(() => this.#inner.destroy());
  }

  #end(endInner: () => void): void {
    if (this.#isClosed) return;
    this.#isClosing = true;
    // The owner does not wait for the peer to learn of it.
    if (!this.#outgoing.isClear || !this.#incoming.isClear) this.#route.clock.defer(() => this.#finish());
    this.#incoming.discard();
    this.#outgoing.send(0, endInner);
  }

  #onData(data: Buffer, handlers: SocketHandlers): void {
    if (this.#isClosed) return;
    this.#incoming.send(data.length, () => {
      const { peerDiedAtMs = -Infinity } = linkOf(this.#route);
      if (peerDiedAtMs < this.#dialledAtMs) handlers.onData(data);
    });
    if (this.#incoming.heldBytes > WINDOW_BYTES) {
      this.#isPausedByWindow = true;
      this.#inner.pause();
    }
  }

  #onIncomingEmpty(): void {
    this.#isPausedByWindow = false;
    if (!this.#isPausedByOwner) this.#inner.resume();
  }

  #onOutgoingEmpty(): void {
    if (!this.#owesDrain || this.#isClosed) return;
    this.#owesDrain = false;
    this.#handlers?.onDrain?.();
  }

  #finish(error?: Error): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#incoming.discard();
    this.#handlers?.onClose(error);
  }
}
