import { KafkaClient } from '@odradek/client';
import type { Socket, SocketHandlers, Transport } from '@odradek/platform';
import { type Api, peekRequestHeader } from '@odradek/protocol';

const SIZE_BYTES = 4;

/**
 * Stands between a client and the brokers, as a slow network does. When it keeps a request back, the client loses
 * that connection and retries on another. The broker's end stays open, and gets the request much later.
 */
export class LateRequests {
  readonly client: KafkaClient;
  readonly #held: (() => void)[] = [];
  /** By API key. */
  readonly #hostsAsked = new Map<number, Set<string>>();
  #wanted: Api | undefined;

  /** `model` gives its host and its options. */
  constructor({ platform, options }: KafkaClient) {
    const direct = platform.network.tcp;
    const tcp: Pick<Transport, 'connect'> = {
      connect: async (...dial) => this.#intercept(await direct.connect(...dial)),
    };
    this.client = new KafkaClient({ ...platform, network: { tcp } }, options);
  }

  /** Keeps back the next request of that API. */
  delayNext(api: Api | undefined): void {
    this.#wanted = api;
  }

  /** Lets all go that were kept back, and returns how many. */
  deliver(): number {
    return this.#held.splice(0).map((release) => release()).length;
  }

  /** Whether the requests of one of these APIs have gone to several brokers since the last call. */
  hasChangedBroker(apis: readonly Api[]): boolean {
    const hasChanged = apis.some(({ key }) => (this.#hostsAsked.get(key)?.size ?? 0) > 1);
    this.#hostsAsked.clear();
    return hasChanged;
  }

  #intercept(socket: Socket): Socket {
    let handlers: SocketHandlers | undefined;
    let isAbandoned = false;
    const write = (parts: readonly Uint8Array[]): boolean => {
      if (isAbandoned) return true;
      const { apiKey } = peekRequestHeader(Buffer.concat(parts).subarray(SIZE_BYTES));
      this.#hostsAsked.set(
        apiKey,
        (this.#hostsAsked.get(apiKey) ?? new Set<string>()).add(socket.remoteAddress.host),
      );
      if (apiKey !== this.#wanted?.key) return socket.write(parts);
      this.#wanted = undefined;
      isAbandoned = true;
      this.#held.push(() => {
        socket.write(parts);
        socket.close();
      });
      queueMicrotask(() => handlers?.onClose(undefined));
      return true;
    };
    const close = (): void => {
      if (!isAbandoned) socket.close();
    };
    return {
      remoteAddress: socket.remoteAddress,
      start(given) {
        handlers = given;
        socket.start({
          ...given,
          onData(data) {
            if (!isAbandoned) given.onData(data);
          },
        });
      },
      write,
      pause: () => socket.pause(),
      resume: () => socket.resume(),
      close,
      destroy: close,
    };
  }
}
