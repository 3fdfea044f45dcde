import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError } from '@odradek/platform';
import { FAILURE_KINDS, toFailure } from '../failure.ts';
import { LOOPBACK } from '../host/ports.ts';
import type { ClusterDescription } from '../local-cluster.ts';
import { isObject } from '../schema.ts';
import { unlessSlow } from '../waiting.ts';
import { openApiDocument } from './openapi.ts';
import { CONTROL_VERSION, OTHER_VERSION, readJson, VERSION_HEADER } from './wire.ts';

const CLOSE_GRACE_MS = 1000;
const MAX_REQUEST_BYTES = 128 * 1024 * 1024;

export interface Controlled {
  perform(name: string, input: unknown, scopePath?: string): Promise<object>;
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

/**
 * Python's None and Go's nil arrive as null, and mean that a field is not set: one of the input, or of an object in
 * one of its arrays. Elsewhere, as in a record's headers, null is a value.
 */
function withoutNulls(input: unknown, isOutermost = true): unknown {
  if (!isObject(input) || (!isOutermost && !Object.values(input).includes(null))) return input;
  const set = Object.entries(input).filter(([, value]) => value !== null);
  const clean = (value: unknown): unknown =>
    isOutermost && Array.isArray(value) ? value.map((item) => withoutNulls(item, false)) : value;
  return Object.fromEntries(set.map(([key, value]) => [key, clean(value)]));
}

type Answer = readonly [status: number, body: object];

async function answer(controlled: Controlled, path: string, request: IncomingMessage): Promise<Answer> {
  const slash = path.lastIndexOf('/');
  const [scopePath, name] = [slash < 0 ? undefined : path.slice(0, slash), path.slice(slash + 1)];
  const { method, headers } = request;
  try {
    if (method === 'GET' && name === 'openapi.json') return [200, await openApiDocument()];
    if (method !== 'POST') {
      return [405, { error: 'invalid', message: 'POST to an operation. GET /openapi.json lists them.' }];
    }
    if ((headers[VERSION_HEADER] ?? CONTROL_VERSION) !== CONTROL_VERSION) throw new UserError(OTHER_VERSION);
    const input = withoutNulls(await readJson(request, MAX_REQUEST_BYTES));
    return [200, await controlled.perform(name, input, scopePath)];
  } catch (error) {
    const failure = toFailure(error);
    return [FAILURE_KINDS[failure.error].status, failure];
  }
}

/** JSON takes six characters for a zero byte, so records that fit in memory may not fit in a string. */
function toText([status, body]: Answer): readonly [status: number, text: string] {
  try {
    return [status, `${JSON.stringify(body)}\n`];
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const failure = toFailure(new UserError('The answer is too long for JSON: ask for less at a time.'));
    const { cluster } = body as { cluster?: ClusterDescription };
    return toText([FAILURE_KINDS[failure.error].status, { ...failure, cluster }]);
  }
}

function send(response: ServerResponse, answered: Answer): void {
  const [status, text] = toText(answered);
  if (status === 405) response.setHeader('allow', 'POST');
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').setHeader(VERSION_HEADER, CONTROL_VERSION);
  // A connection that is kept could be closed just as its client uses it, and few clients repeat a POST.
  response.setHeader('connection', 'close').end(text);
}

/** Any web page or local user can dial loopback, so the address carries a token that they cannot guess. */
export async function startControlServer(controlled: Controlled): Promise<ControlServer> {
  const token = randomBytes(16).toString('hex');
  const prefix = Buffer.from(`/${token}/`);

  async function serve(request: IncomingMessage): Promise<Answer> {
    const { url = '', headers } = request;
    if (!startsWithSecret(`${url}/`, prefix)) {
      return [
        403,
        { error: 'forbidden', message: "The path must begin with the token of the cluster's address." },
      ];
    }
    const [status, body] = await answer(controlled, url.slice(prefix.length), request);
    return [status, VERSION_HEADER in headers ? { ...body, cluster: controlled.describe() } : body];
  }

  const server = createServer((request, response) => void serve(request).then((it) => send(response, it)));
  await once(server.listen(0, LOOPBACK), 'listening');
  return {
    address: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}`,
    async close() {
      await unlessSlow(CLOSE_GRACE_MS, once(server.close(), 'close'));
      server.closeAllConnections();
    },
  };
}
