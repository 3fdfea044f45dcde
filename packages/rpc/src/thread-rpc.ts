import { asBuffer, type Port, type ThreadPlatform } from '@odradek/platform';
import { type Envelope, payloadOf } from './envelope.ts';
import { RpcPeer } from './rpc-peer.ts';

/** Requests between two threads. Register the handlers in the turn that creates it; close it when the thread exits. */
export class ThreadRpc extends RpcPeer {
  readonly #port: Port;

  constructor(platform: Pick<ThreadPlatform, 'clock' | 'logger'>, port: Port) {
    super(platform);
    this.#port = port;
    port.onMessage((message) => {
      if (ArrayBuffer.isView(message)) this.receiveBytes(asBuffer(message as Uint8Array));
      else this.receive(message as Envelope);
    });
  }

  /** Like a notice, for the other thread's `handleBytes`. They are transferred. */
  sendBytes(bytes: Uint8Array): void {
    if (this.isOpen) this.#port.post(bytes, [bytes]);
  }

  protected override send(envelope: Envelope): void {
    this.#port.post(envelope, payloadOf(envelope));
  }
}
