import { ManualClock, NetworkError, seededRandom, silentLogger, sleep } from '@odradek/platform';
import { expect, it } from 'vitest';
import { checkPeer } from './crash-detection.ts';

const credentials = { clusterId: 'cluster', clusterSecret: 'secret', brokerId: 1, incarnationId: 'one' };
const peer = { brokerId: 2, incarnationId: 'two', address: { host: 'peer', port: 1 } };

/** `tcpOutcomes` are error codes or 'accept', and the last repeats. No WebSocket ever opens. */
async function check(tcpOutcomes: string[], tlsOutcome?: string, directHosts?: string[]) {
  const clock = new ManualClock();
  const connect = async (outcome: string, timeoutMs: number) => {
    if (outcome === 'ETIMEDOUT') await sleep(clock, timeoutMs);
    if (outcome !== 'accept') throw new NetworkError(outcome, outcome);
    return { destroy() {} };
  };
  const network = {
    tcp: {
      connect: (_, timeoutMs) =>
        connect(tcpOutcomes.length > 1 ? tcpOutcomes.shift() : tcpOutcomes[0], timeoutMs),
    },
    webSocket: { connect: (_, timeoutMs) => connect(tlsOutcome ?? 'ETIMEDOUT', timeoutMs) },
  };
  const platform = { clock, network, random: seededRandom(1), logger: silentLogger };
  const verdict = checkPeer(
    platform,
    { ...credentials, tls: {} },
    { ...peer, address: { ...peer.address, directHosts, usesTls: tlsOutcome !== undefined } },
  ).then((health) => [health, clock.monotonicMs()]);
  await clock.advance(10_000);
  return verdict;
}

it.each([
  ['a refused connection is death at once', ['ECONNREFUSED'], 'dead', 0],
  ['so is one refused after a reset', ['ECONNRESET', 'ECONNREFUSED'], 'dead', 1],
  ['a name that stays unresolved is death after the deadline', ['ENOTFOUND'], 'dead', 263],
  ['so is an address that stays silent', ['ETIMEDOUT'], 'dead', 753],
  ['a kernel that accepts means a paused process', ['accept'], 'stalled', 1000],
  ['two timeouts prove nothing', ['ETIMEDOUT', 'ETIMEDOUT', 'accept'], 'stalled', 1503],
])('%s', async (_, outcomes, health, atSimulatedMs) => {
  expect(await check(outcomes)).toEqual([health, atSimulatedMs]);
});

it.each([
  ['a certificate that we distrust is no death', ['accept'], 'ETLS', 'stalled', 0],
  ['nor is a peer that distrusts ours', ['accept'], 'ECONNRESET', 'stalled', 263],
  ['a dying process is still seen at once', ['accept', 'ECONNREFUSED'], 'ECONNRESET', 'dead', 1],
])('with TLS, %s', async (_, outcomes, tlsOutcome, health, atSimulatedMs) => {
  expect(await check(outcomes, tlsOutcome)).toEqual([health, atSimulatedMs]);
});

it.each([
  ['every route must refuse', ['ECONNREFUSED'], 'dead', 0],
  ['a refusal at the advertised host proves nothing', ['ECONNREFUSED', 'accept'], 'stalled', 1000],
  ['nor does one at a direct host', ['accept', 'ECONNREFUSED'], 'stalled', 1000],
])('with direct hosts, %s', async (_, outcomes, health, atSimulatedMs) => {
  expect(await check(outcomes, undefined, ['10.0.0.2'])).toEqual([health, atSimulatedMs]);
});
