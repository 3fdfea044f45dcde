import { type Agent, get, type IncomingMessage, type RequestOptions } from 'node:http';
import type { BrokerSummary, BrokerState } from '@odradek/broker';
import { formatAddress, nodeLookup } from '@odradek/platform';
import type { RegisteredBroker } from '@odradek/zookeeper';
import type { ClientSecurity } from './clients.ts';

const MAX_ANSWER_BYTES = 128 * 1024 * 1024;

export const STATE_IS_LOCKED =
  'The brokers show offsets, fetchers, groups and transactions only for their http.token, which the dashboard lacks';

type Target = Pick<RegisteredBroker, 'id' | 'httpEndpoint'>;
export type NoAnswer = 'silent' | 'down';

export function readSummary(broker: Target, agent: Agent): Promise<BrokerSummary | NoAnswer> {
  return read<BrokerSummary>(broker, { agent, path: '/state/summary' }, 1000).then((answer) =>
    answer === 'locked' ? 'down' : answer,
  );
}

/** It is `locked` if the broker wants an http.token, or another one. */
export function readState(
  broker: Target,
  agent: Agent | undefined,
  { httpToken }: ClientSecurity,
): Promise<BrokerState | NoAnswer | 'locked'> {
  const headers = httpToken === undefined ? {} : { authorization: `Bearer ${httpToken}` };
  return read(broker, { agent, path: '/state', headers }, 10_000);
}

/** Of a listener that speaks our protocol, best on the network that the brokers and their HTTP listeners share. */
export function clientAddress(
  { listeners, replicationEndpoint }: RegisteredBroker,
  { tls, sasl }: ClientSecurity,
): string | undefined {
  const protocol = `${sasl ? 'SASL_' : ''}${tls ? 'SSL' : 'PLAINTEXT'}`;
  const usable = listeners.filter(({ securityProtocol }) => securityProtocol === protocol);
  const listener = usable.find(({ host }) => host === replicationEndpoint.host) ?? usable[0] ?? listeners[0];
  return listener && formatAddress(listener);
}

async function read<Answer extends BrokerSummary>(
  { id, httpEndpoint }: Target,
  request: Pick<RequestOptions, 'agent' | 'path' | 'headers'>,
  timeoutMs: number,
): Promise<Answer | NoAnswer | 'locked'> {
  if (!httpEndpoint) return 'down';
  const signal = AbortSignal.timeout(timeoutMs);
  const attempt = { hasConnected: false };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get({ ...httpEndpoint, ...request, signal, lookup: nodeLookup }, resolve)
        .on('error', reject)
        .on('finish', () => (attempt.hasConnected = !signal.aborted));
    });
    const body = await readBody(response);
    if (response.statusCode === 401) return 'locked';
    const answer = JSON.parse(body) as Answer;
    // Another broker may have the address by now.
    return answer.brokerId === id ? answer : 'down';
  } catch {
    return signal.aborted && attempt.hasConnected ? 'silent' : 'down';
  }
}

async function readBody(response: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > MAX_ANSWER_BYTES) throw new RangeError('The answer is too long');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
