import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError } from '@odradek/platform';
import { toFailure } from '../failure.ts';
import { LOOPBACK } from '../host/ports.ts';
import type { ClusterDescription } from '../operations.ts';
import { unlessSlow } from '../waiting.ts';
import { CONTROL_VERSION, readJson, VERSION_HEADER, type Answer } from './wire.ts';

const CLOSE_GRACE_MS = 1000;

export interface Controlled {
  perform(name: string, request: unknown): Promise<unknown>;
  describe(): ClusterDescription;
}

export interface ControlServer {
  readonly address: string;
  /** Answers that are about to leave still do. */
  close(): Promise<void>;
}

function startsWithSecret(text: string, secret: Buffer): boolean {
  const start = Buffer.from(text).subarray(0, secret.length);
  return start.length === secret.length && timingSafeEqual(start, secret);
}

async function answer(controlled: Controlled, name: string, request: IncomingMessage): Promise<Answer> {
  try {
    if (request.headers[VERSION_HEADER] !== String(CONTROL_VERSION)) {
      throw new UserError(
        'This cluster was started by another version of Odradek: control it with that one.',
      );
    }
    const result = await controlled.perform(name, await readJson(request));
    return { result, description: controlled.describe() };
  } catch (error) {
    return { failure: toFailure(error), description: controlled.describe() };
  }
}

/** Any web page or local user can dial loopback, so the address carries a token that they cannot guess. */
export async function startControlServer(controlled: Controlled): Promise<ControlServer> {
  const token = randomBytes(16).toString('hex');
  const prefix = Buffer.from(`/${token}/`);

  function serve(request: IncomingMessage, response: ServerResponse): void {
    const { url = '', method } = request;
    response.setHeader('connection', 'close');
    if (method !== 'POST' || !startsWithSecret(url, prefix)) {
      response.writeHead(404).end();
      return;
    }
    void answer(controlled, url.slice(prefix.length), request).then((body) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
    );
  }

  const server = createServer(serve);
  await once(server.listen(0, LOOPBACK), 'listening');
  return {
    address: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}`,
    async close() {
      await unlessSlow(CLOSE_GRACE_MS, once(server.close(), 'close'));
      server.closeAllConnections();
    },
  };
}
