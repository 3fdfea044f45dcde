import {
  type Address,
  deferred,
  type Socket,
  type ThreadPlatform,
  TimeoutError,
  withTimeout,
} from '@odradek/platform';
import { FrameReader } from '@odradek/protocol';
import { allowing } from './sandbox.ts';

const MAX_FRAME_BYTES = 2 ** 30;

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export const withLength = (bytes: Buffer): Buffer => Buffer.concat([int32(bytes.length), bytes]);

/** A connection that sends any bytes at all, and receives frames led by their length. */
export class Wire {
  isOpen = true;
  readonly #platform: ThreadPlatform;
  readonly #socket: Socket;
  #answer = deferred<Buffer | 'closed'>();

  static async open(platform: ThreadPlatform, address: Address): Promise<Wire> {
    return new Wire(platform, await platform.network.tcp.connect(address, 1000));
  }

  private constructor(platform: ThreadPlatform, socket: Socket) {
    this.#platform = platform;
    this.#socket = socket;
    const frames = new FrameReader(MAX_FRAME_BYTES);
    socket.start({
      onData: (data) => {
        frames.push(data);
        for (let frame = frames.next(); frame; frame = frames.next()) this.#answer.resolve(frame);
      },
      onClose: () => {
        this.isOpen = false;
        this.#answer.resolve('closed');
      },
    });
  }

  /** The next frame that arrives. After silence it hangs up. */
  async exchange(bytes: Buffer, timeoutMs: number): Promise<Buffer | 'closed' | 'silence'> {
    if (!this.isOpen) return 'closed';
    this.#answer = deferred();
    this.#socket.write([bytes]);
    const answer = await allowing(TimeoutError, () =>
      withTimeout(this.#platform.clock, timeoutMs, 'An exchange', this.#answer.promise),
    );
    if (answer !== undefined) return answer;
    this.isOpen = false;
    this.#socket.destroy();
    return 'silence';
  }
}
