import assert from 'node:assert/strict';
import {
  deferred,
  type Deferred,
  formatAddress,
  messageOf,
  type Socket,
  type ThreadPlatform,
  TimeoutError,
  withTimeout,
} from '@odradek/platform';
import { decodeBare, decodeEnvelope, encodeBare, encodeEnvelope, type Envelope } from './envelope.ts';
import { type PeerCredentials, type PeerIdentity, shakeHands } from './handshake.ts';
import { RpcError } from './method.ts';
import { RpcPeer } from './rpc-peer.ts';

const MAX_HANDSHAKE_BYTES = 4096;
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
/** What may wait unread until the connection is served. */
const MAX_EARLY_MESSAGES = 1024;

/** A WebSocket to a peer that has proved the cluster secret. */
export class RpcConnection extends RpcPeer {
  readonly #platform: ThreadPlatform;
  readonly #socket: Socket;
  readonly #role: 'dialer' | 'acceptor';
  #peer: PeerIdentity | undefined;
  /** Messages that came before the owner could register its handlers; undefined from then on. */
  #early: Buffer[] | undefined = [];
  #arrival: Deferred<void> = deferred();

  /** Takes over the socket, and closes it if the handshake fails. */
  static async establish(
    platform: ThreadPlatform,
    socket: Socket,
    role: 'dialer' | 'acceptor',
    credentials: PeerCredentials,
    timeoutMs: number,
  ): Promise<RpcConnection> {
    const connection = new RpcConnection(platform, socket, role);
    await connection.#shakeHands(credentials, timeoutMs);
    return connection;
  }

  private constructor(platform: ThreadPlatform, socket: Socket, role: 'dialer' | 'acceptor') {
    super(platform);
    this.#platform = platform;
    this.#socket = socket;
    this.#role = role;
    socket.start({
      onData: (message) => this.#onMessage(message),
      onClose: (error) => {
        this.close(
          `The connection to ${formatAddress(socket.remoteAddress)} closed${error ? `: ${error.message}` : ''}`,
        );
      },
      onDrain: () => socket.resume(),
      maxMessageBytes: () => (this.#peer ? MAX_MESSAGE_BYTES : MAX_HANDSHAKE_BYTES),
    });
    this.onClose(() => {
      socket.destroy();
      this.#arrival.resolve();
    });
  }

  get peer(): PeerIdentity {
    assert(this.#peer);
    return this.#peer;
  }

  /** Like a notice, for the peer's `handleBytes`. The parts arrive joined. */
  sendBytes(parts: readonly Uint8Array[]): void {
    if (this.isOpen) this.#write(encodeBare(parts));
  }

  protected override send(envelope: Envelope): void {
    this.#write(encodeEnvelope(envelope));
  }

  #write(message: readonly Uint8Array[]): void {
    const hasRoom = this.#socket.write(message);
    // Only one side stops reading, or two full queues would wait for each other for ever.
    if (!hasRoom && this.#role === 'acceptor') this.#socket.pause();
  }

  async #shakeHands(credentials: PeerCredentials, timeoutMs: number): Promise<void> {
    const { clock, random } = this.#platform;
    const send = (message: object): void => void this.#socket.write([Buffer.from(JSON.stringify(message))]);
    const channel = { send, receive: () => this.#nextHandshakeMessage() };
    try {
      const handshake = shakeHands(this.#role, channel, credentials, random);
      this.#peer = await withTimeout(clock, timeoutMs, 'The handshake', handshake);
    } catch (error) {
      if (error instanceof RpcError && error.failure === 'refused') {
        send({ refusal: error.message });
        this.#socket.close();
        throw error;
      }
      this.close();
      throw new RpcError(error instanceof TimeoutError ? 'timeout' : 'closed', messageOf(error));
    }
    clock.defer(() => {
      const early = this.#early ?? [];
      this.#early = undefined;
      for (const message of early) this.#onMessage(message);
    });
  }

  async #nextHandshakeMessage(): Promise<unknown> {
    for (;;) {
      const message = this.#early?.shift();
      if (message) return JSON.parse(message.toString()) as unknown;
      if (!this.isOpen) throw new Error('The peer closed the connection during the handshake');
      this.#arrival = deferred();
      await this.#arrival.promise;
    }
  }

  #onMessage(message: Buffer): void {
    if (this.#early) {
      if (this.#early.push(message) > MAX_EARLY_MESSAGES) this.close('The peer sent too much too soon');
      this.#arrival.resolve();
      return;
    }
    const bytes = decodeBare(message);
    if (bytes) {
      this.receiveBytes(bytes);
      return;
    }
    let envelope: Envelope;
    try {
      envelope = decodeEnvelope(message);
    } catch (error) {
      this.close(`The peer sent a malformed message: ${messageOf(error)}`);
      return;
    }
    this.receive(envelope);
  }
}
