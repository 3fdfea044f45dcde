import { connect, type Socket } from 'node:net';
import { FrameReader } from '@odradek/protocol';

const TIMEOUT_MS = 40_000;

/** A connection on which each request waits for the answer to the last. */
export class Conversation {
  readonly #socket: Socket;
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #frames = new FrameReader(2 ** 24);

  constructor(address: string) {
    const [host, port] = address.split(':');
    this.#socket = connect({ host, port: Number(port), timeout: TIMEOUT_MS, noDelay: true });
    this.#socket.on('timeout', () =>
      this.#socket.destroy(new Error(`${address} did not answer in ${TIMEOUT_MS} ms`)),
    );
    // Reading reports the error.
    this.#socket.on('error', () => undefined);
    this.#chunks = this.#socket[Symbol.asyncIterator]();
  }

  /** Returns the next response, or undefined if the broker hangs up. */
  async send(request: Buffer): Promise<Buffer | undefined> {
    this.#socket.write(request);
    try {
      for (;;) {
        const frame = this.#frames.next();
        if (frame) return frame;
        const { done, value } = await this.#chunks.next();
        if (done) return undefined;
        this.#frames.push(value);
      }
    } catch (error) {
      if (['ECONNRESET', 'EPIPE'].includes(error.code)) return undefined;
      throw error;
    }
  }

  close() {
    this.#socket.destroy();
  }
}

export async function converse<T>(address: string, talk: (conversation: Conversation) => Promise<T>) {
  const conversation = new Conversation(address);
  try {
    return await talk(conversation);
  } finally {
    conversation.close();
  }
}

/** Sends bytes on a connection of their own. Returns the first response, or undefined if the broker hangs up. */
export function exchange(address: string, request: Buffer): Promise<Buffer | undefined> {
  return converse(address, (conversation) => conversation.send(request));
}
