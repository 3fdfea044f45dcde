import {
  type Address,
  formatAddress,
  type Listener,
  type Network,
  NetworkError,
  type Random,
  randomBelow,
  type Socket,
  type Transport,
} from '@odradek/platform';
import type { Actor } from './actor.ts';
import type { Links } from './links.ts';
import { SimulatedSocket } from './socket.ts';
import type { Trace } from './trace.ts';

type Protocol = 'tcp' | 'webSocket';

interface Binding {
  readonly actor: Actor;
  readonly protocol: Protocol | 'http';
  readonly onSocket: (socket: Socket) => void;
}

const FIRST_FREE_PORT = 40_000;
const SPLIT_PROBABILITY = 0.05;
const CONGESTION_PROBABILITY = 0.02;

/** Every host's ports and connections. A host is known by its name, whatever address it binds. */
export class SimulatedNetwork {
  readonly #links: Links;
  readonly #random: Random;
  readonly #trace: Trace;
  readonly #bindings = new Map<string, Binding>();
  #dialed: { readonly host: string; readonly socket: SimulatedSocket }[] = [];
  #nextPort = FIRST_FREE_PORT;

  constructor(links: Links, random: Random, trace: Trace) {
    this.#links = links;
    this.#random = random;
    this.#trace = trace;
  }

  viewOf(actor: Actor): Network {
    const transport = (protocol: Protocol): Transport => ({
      listen: (address, onSocket) => this.#listen(address, { actor, protocol, onSocket }),
      connect: (address, timeoutMs) => this.#connect(actor, protocol, address, timeoutMs),
    });
    return {
      tcp: transport('tcp'),
      webSocket: transport('webSocket'),
      serveHttp: (address) =>
        this.#listen(address, { actor, protocol: 'http', onSocket: (socket) => socket.destroy() }),
      getHttp: () => Promise.reject(new NetworkError('ECONNREFUSED', 'HTTP is not simulated')),
      hostname: () => actor.host,
    };
  }

  /** Breaks every connection that one host has dialled to another. */
  resetConnections(from: string, to: string): void {
    this.#dialed = this.#dialed.filter(({ socket }) => socket.isOpen);
    for (const { host, socket } of this.#dialed)
      if (host === from && socket.remoteAddress.host === to) socket.reset();
  }

  #listen(address: Address, binding: Binding): Promise<Listener> {
    const port = address.port || this.#nextPort++;
    const key = formatAddress({ host: binding.actor.host, port });
    if (this.#bindings.get(key)?.actor.isAlive)
      return Promise.reject(new NetworkError('EADDRINUSE', `${key} is in use`));
    this.#bindings.set(key, binding);
    const close = (): void => {
      if (this.#bindings.get(key) === binding) this.#bindings.delete(key);
    };
    return Promise.resolve({ address: { host: address.host, port }, close });
  }

  #connect(actor: Actor, protocol: Protocol, address: Address, timeoutMs: number): Promise<Socket> {
    return new Promise((resolve, reject) => {
      if (!actor.isAlive) return;
      const key = formatAddress(address);
      const forward = this.#links.openPipe(actor.host, address.host);
      const back = this.#links.openPipe(address.host, actor.host);
      let socket: SimulatedSocket | undefined;
      let isSettled = false;
      const settle = (outcome: Socket | string): void => {
        if (isSettled) return;
        isSettled = true;
        timer.cancel();
        if (typeof outcome !== 'string') {
          resolve(outcome);
          return;
        }
        socket?.destroy();
        reject(new NetworkError(outcome, `Connecting to ${key} failed: ${outcome}`));
      };
      const answer = (outcome: Socket | string): void => back(() => actor.deliver(() => settle(outcome)));
      const timer = actor.after(timeoutMs, () => settle('ETIMEDOUT'));

      forward(() => {
        if (isSettled || !actor.isAlive) return;
        const binding = this.#bindings.get(key);
        if (!binding?.actor.isAlive) {
          answer('ECONNREFUSED');
          return;
        }
        const split = (data: Buffer): Buffer[] => this.#split(data, protocol);
        const isCongested = (): boolean => this.#random.fraction() < CONGESTION_PROBABILITY;
        const [near, far] = SimulatedSocket.pair(
          { actor, remoteAddress: address, send: forward, split, isCongested },
          {
            actor: binding.actor,
            remoteAddress: { host: actor.host, port: this.#nextPort++ },
            send: back,
            split,
            isCongested,
          },
        );
        socket = near;
        this.#dialed.push({ host: actor.host, socket });
        // The kernel completes a TCP handshake by itself. A WebSocket's needs the thread.
        if (protocol === 'tcp') answer(near);
        const forgetOwner = binding.actor.onDeath((isSilent) => {
          if (!isSilent) answer('ECONNRESET');
        });
        binding.actor.deliver(() => {
          forgetOwner();
          if (protocol !== 'tcp') answer(binding.protocol === protocol ? near : 'EPROTO');
          if (binding.protocol === protocol) binding.onSocket(far);
          else far.start({ onData: () => far.destroy(), onClose: () => undefined });
        });
      });
    });
  }

  #split(data: Buffer, protocol: Protocol): Buffer[] {
    this.#trace.note(data.length);
    if (protocol !== 'tcp' || data.length < 2 || this.#random.fraction() >= SPLIT_PROBABILITY) return [data];
    const position = 1 + randomBelow(this.#random, data.length - 1);
    return [data.subarray(0, position), data.subarray(position)];
  }
}
