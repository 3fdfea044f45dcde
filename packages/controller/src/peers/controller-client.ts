import { CreateTopics, type NewTopic, withNewIds } from '@odradek/metadata';
import { sleep } from '@odradek/platform';
import { type Method, RpcError } from '@odradek/rpc';
import type { ControllerClaim } from '@odradek/zookeeper';
import type { LocalBroker } from '../local-broker.ts';
import { PeerLink } from './peer-link.ts';

const MAX_BACKOFF_MS = 50;

/** A broker's link to whoever holds /controller. It is also how the controller's crash is seen. */
export class ControllerClient {
  readonly #local: LocalBroker;
  #link: PeerLink | undefined;
  #isClosed = false;

  constructor(local: LocalBroker) {
    this.#local = local;
  }

  follow(claim: ControllerClaim, onCrash: () => void): void {
    this.disconnect();
    const { brokerId, incarnationId, controlEndpoint: address } = claim;
    const onSuspicion = (): void => this.#local.suspect(incarnationId);
    this.#link = new PeerLink(this.#local, { brokerId, incarnationId, address }, { onSuspicion, onCrash });
  }

  /** Requests in flight go to the next controller. */
  disconnect(): void {
    this.#link?.close();
    this.#link = undefined;
  }

  /** Resends until a controller answers, so the request must be safe to repeat. Null when time is up. */
  async request<Request, Response>(
    method: Method<Request, Response>,
    body: Request,
    timeoutMs: number,
  ): Promise<{ response: Response } | null> {
    const { clock, random } = this.#local.platform;
    const deadlineMs = clock.monotonicMs() + timeoutMs;
    const remainingMs = (): number => Math.max(Math.ceil(deadlineMs - clock.monotonicMs()), 0);
    let sent = body;
    for (let backoffMs = 1; !this.#isClosed; backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS)) {
      const connection = this.#link?.connection;
      try {
        if (connection) return { response: await connection.request(method, sent, remainingMs()) };
      } catch (error) {
        if (!(error instanceof RpcError)) throw error;
        if (method.name === CreateTopics.name)
          sent = withNewIds(body as Request & { topics: NewTopic[] }, random);
      }
      if (remainingMs() === 0) break;
      await sleep(clock, backoffMs);
    }
    return null;
  }

  close(): void {
    this.#isClosed = true;
    this.disconnect();
  }
}
