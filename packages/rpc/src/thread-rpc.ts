import type { Port, ThreadPlatform } from '@odradek/platform';
import { type Envelope, payloadOf } from './envelope.ts';
import { RpcPeer } from './rpc-peer.ts';

/** Requests between two threads. Register the handlers in the turn that creates it; close it when the thread exits. */
export class ThreadRpc extends RpcPeer {
  readonly #port: Port;

  constructor(platform: Pick<ThreadPlatform, 'clock' | 'logger'>, port: Port) {
    super(platform);
    this.#port = port;
    port.onMessage((message) => this.receive(message as Envelope));
  }

  protected override send(envelope: Envelope): void {
    this.#port.post(envelope, payloadOf(envelope));
  }
}
