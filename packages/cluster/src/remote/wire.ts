import type { IncomingMessage } from 'node:http';
import type { Failure } from '../failure.ts';
import type { ClusterDescription } from '../operations.ts';

// A call is `POST <address>/<operation>`, with JSON both ways.

/** Rises when an operation changes: `odradek down` may be newer than the cluster that it talks to. */
export const CONTROL_VERSION = 1;
export const VERSION_HEADER = 'odradek-control-version';
/** Ends the cluster. It is for the CLI, and no handle offers it. */
export const SHUT_DOWN = 'shutDown';

const MAX_BODY_BYTES = 1024 * 1024;

export type Answer =
  | { readonly result?: unknown; readonly description: ClusterDescription }
  | { readonly failure: Failure; readonly description?: ClusterDescription };

export async function readJson(message: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of message as AsyncIterable<Buffer>) {
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_BODY_BYTES) throw new Error(`The message is longer than ${MAX_BODY_BYTES} bytes.`);
    chunks.push(chunk);
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}
