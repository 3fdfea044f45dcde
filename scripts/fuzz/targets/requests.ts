import assert from 'node:assert/strict';
import { HANDLERS } from '@odradek/broker';
import { parseAddress, type ThreadPlatform } from '@odradek/platform';
import {
  type Api,
  CreateTopicsApi,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  FindCoordinatorApi,
  MalformedMessageError,
} from '@odradek/protocol';
import { SimulatedCluster } from '@odradek/simulator';
import type { Dice } from '../dice.ts';
import { mutateBytes } from '../mutate.ts';
import { RequestMaker, TOPICS } from '../request-samples.ts';
import { allowing } from '../sandbox.ts';
import { Wire, withLength } from '../wire.ts';

const REQUESTS_PER_RUN = 150;
/** The length, then the API's key and version and the correlation id. */
const [LENGTH_BYTES, FIXED_HEADER_BYTES] = [4, 8];
/** These wait for as long as the request says, or are never answered. */
const WAITING_APIS = ['Produce', 'Fetch', 'JoinGroup', 'SyncGroup'];
const BUSY_APIS = [...WAITING_APIS, 'OffsetCommit'];
/** A response may hold this much of the broker's state, and this many bytes for each byte of the request. */
const [MAX_STATE_BYTES, MAX_GROWTH] = [200_000, 100];
/** Counts in this range are lawful, and would spend the run on creating partitions. */
const SLOW_PARTITION_COUNTS = { above: 20, upTo: 500_000 };
const OVERRIDES = {
  'default.replication.factor': '1',
  'min.insync.replicas': '1',
  'offsets.topic.replication.factor': '1',
  'group.initial.rebalance.delay.ms': '0',
  'auto.create.topics.enable': 'true',
};

/** A running broker answers or hangs up, logs no error, and can restart on whatever it has stored. */
export async function fuzzRequests(dice: Dice): Promise<void> {
  const cluster = new SimulatedCluster({
    seed: dice.seed,
    brokerCount: 1,
    logDirectoryCount: 2,
    overrides: OVERRIDES,
    checksLogs: false,
  });
  await cluster.run(async () => {
    const machine = cluster.pick(cluster.machines);
    cluster.complaints.excuse(machine.host, /Closing a connection/);
    await prepare(cluster);
    await converse(dice, cluster.world.spawn('fuzzer', 'client').platform, machine.address);
    await cluster.sleep(600);
    machine.crash();
    machine.start();
    await cluster.untilHealthy();
    await cluster.sleep(600);
  });
}

async function prepare(cluster: SimulatedCluster): Promise<void> {
  const client = cluster.client('admin');
  const topics = TOPICS.map((name, index) => ({
    name,
    numPartitions: 2,
    replicationFactor: 1,
    configs: [{ name: 'cleanup.policy', value: index === 0 ? 'delete' : 'compact' }],
  }));
  await client.sendToAny(CreateTopicsApi, { topics });
  await client.sendToAny(FindCoordinatorApi, { coordinatorKeys: ['readers'] });
  client.close();
}

async function converse(dice: Dice, platform: ThreadPlatform, server: string): Promise<void> {
  const address = parseAddress(server);
  assert(address);
  const all = HANDLERS.map(({ api }) => api);
  const apis = [...all, ...[1, 2, 3].flatMap(() => all.filter(({ name }) => BUSY_APIS.includes(name)))];
  const maker = new RequestMaker(dice);
  let wire: Wire | undefined;
  for (let count = 0; count < REQUESTS_PER_RUN; count++) {
    const api = dice.pick(apis);
    const version = api.minVersion + dice.below(api.maxVersion - api.minVersion + 1);
    const frame = frameOf(dice, api, version, maker.make(api));
    if (await isSlow(api, frame)) continue;
    if (!wire?.isOpen) wire = await Wire.open(platform, address);
    const mayWait = WAITING_APIS.includes(api.name);
    const answer = await wire.exchange(withLength(frame), mayWait ? 50 : 40_000);
    const subject = `Request ${count}, ${api.name} v${version},`;
    assert(mayWait || answer !== 'silence', `${subject} got no answer`);
    if (typeof answer === 'string') continue;
    assert(
      answer.length <= MAX_STATE_BYTES + MAX_GROWTH * frame.length,
      `${subject} of ${frame.length} bytes got ${answer.length}`,
    );
    for (const [field, value] of leavesOf(decodeResponse(api, version, answer).body))
      maker.learn(field, value);
  }
}

function frameOf(dice: Dice, api: Api, version: number, body: object): Buffer {
  const clientId = dice.chance(0.05) ? dice.pick([null, 'x'.repeat(0x7fff)]) : 'fuzzer';
  const frame = Buffer.concat(encodeRequest(api, version, 0, clientId, body)).subarray(LENGTH_BYTES);
  if (dice.chance(0.8)) return frame;
  return Buffer.concat([
    frame.subarray(0, FIXED_HEADER_BYTES),
    mutateBytes(dice, frame.subarray(FIXED_HEADER_BYTES)),
  ]);
}

async function isSlow(api: Api, frame: Buffer): Promise<boolean> {
  const request = await allowing(MalformedMessageError, () => decodeRequest(api, frame));
  const { above, upTo } = SLOW_PARTITION_COUNTS;
  return [...leavesOf(request?.body)].some(
    ([field, value]) =>
      ['numPartitions', 'count'].includes(field) && Number(value) > above && Number(value) <= upTo,
  );
}

function* leavesOf(value: unknown, field = ''): Generator<[field: string, value: unknown]> {
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) yield [field, value];
  else for (const [name, child] of Object.entries(value)) yield* leavesOf(child, name);
}
