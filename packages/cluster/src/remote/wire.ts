import type { IncomingMessage } from 'node:http';
import { messageOf } from '@odradek/platform';
import { InvalidInputError } from '../failure.ts';

// A call is `POST <address>/<operation>`, with JSON both ways.

/**
 * Rises when an operation changes: `odradek down` may be newer than the cluster that it talks to. Every answer
 * has the header. A caller that sends it is a handle, and finds the cluster's description in `cluster` too.
 */
export const CONTROL_VERSION = '2';
export const VERSION_HEADER = 'odradek-control-version';
export const OTHER_VERSION =
  'This cluster was started by another version of Odradek: control it with that one.';

/** An empty body is an empty object. One that is too long is read to its end, so that the sender gets the error. */
export async function readJson(message: IncomingMessage, maxBytes: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of message as AsyncIterable<Buffer>) {
    sizeBytes += chunk.length;
    if (sizeBytes <= maxBytes) chunks.push(chunk);
  }
  if (sizeBytes > maxBytes) throw new InvalidInputError(`The body is longer than ${maxBytes} bytes.`);
  try {
    return sizeBytes === 0
      ? {}
      : JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (error) {
    throw new InvalidInputError(`The body is not JSON: ${messageOf(error)}`);
  }
}
