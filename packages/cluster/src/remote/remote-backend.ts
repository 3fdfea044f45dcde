import { constants } from 'node:buffer';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { messageOf, UserError } from '@odradek/platform';
import { type Failure, fromFailure } from '../failure.ts';
import type { ClusterDescription } from '../local-cluster.ts';
import { type Backend, type Call, checkCall } from '../operations/index.ts';
import { refuse } from '../schema.ts';
import { within } from '../waiting.ts';
import { CONTROL_VERSION, OTHER_VERSION, readJson, VERSION_HEADER } from './wire.ts';

const CONNECT_TIMEOUT_MS = 30_000;
const ADDRESS_PATTERN = /^http:\/\/127\.0\.0\.1:\d{1,5}\/[0-9a-f]+$/;

export class ClusterUnreachableError extends UserError {
  override readonly name = 'ClusterUnreachableError';
}

async function post(address: string, name: string, input: unknown): Promise<[IncomingMessage, unknown]> {
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method: 'POST', agent: false, headers: { [VERSION_HEADER]: CONTROL_VERSION } };
      httpRequest(`${address}/${name}`, options, resolve).on('error', reject).end(JSON.stringify(input));
    });
    if (response.statusCode !== 403 && response.headers['content-type'] === 'application/json')
      return [response, await readJson(response, constants.MAX_STRING_LENGTH)];
    response.destroy();
    throw new Error('the address was not accepted');
  } catch (error) {
    // The token stays out of the message.
    throw new ClusterUnreachableError(
      `No cluster answers at ${address.split('/')[2] ?? ''}: ${messageOf(error)}`,
    );
  }
}

/** Holds no connection between calls. Its description is that of the latest answer. */
export async function connectBackend(address: string): Promise<Backend> {
  if (!ADDRESS_PATTERN.test(address)) refuse('The address', "a cluster's `address`", address);
  let description: ClusterDescription;
  let isClosed = false;

  async function perform(name: string, input: unknown, scopePath?: string): Promise<unknown> {
    if (isClosed) throw new UserError('The cluster is closed.');
    // JSON would hide a mistake such as NaN or a promise.
    checkCall(name, input);
    const [{ statusCode, headers }, body] = await post(
      address,
      scopePath ? `${scopePath}/${name}` : name,
      input,
    );
    if (headers[VERSION_HEADER] !== CONTROL_VERSION) throw new UserError(OTHER_VERSION);
    const { cluster, ...result } = body as { cluster: ClusterDescription };
    description = cluster;
    if (statusCode !== 200) throw fromFailure(result as Failure);
    return result;
  }

  // A suspended process accepts the connection and never answers.
  await within(CONNECT_TIMEOUT_MS, 'Reaching the cluster', perform('describe', {}));
  return {
    address,
    call: perform as Call,
    describe: () => description,
    close: () => {
      isClosed = true;
      return Promise.resolve();
    },
  };
}
