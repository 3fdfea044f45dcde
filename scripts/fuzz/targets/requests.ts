import assert from 'node:assert/strict';
import { HANDLERS } from '@odradek/broker';
import { TransactionalProducer } from '@odradek/client';
import { parseAddress } from '@odradek/platform';
import {
  type Api,
  CreateTopicsApi,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  ErrorCode,
  FindCoordinatorApi,
  MalformedMessageError,
} from '@odradek/protocol';
import { SimulatedCluster } from '@odradek/simulator';
import type { Dice } from '../dice.ts';
import { mutateBytes } from '../mutate.ts';
import { RequestMaker, TOPICS, TRANSACTIONAL_ID } from '../request-samples.ts';
import { allowing } from '../sandbox.ts';
import { Wire, withLength } from '../wire.ts';

const REQUESTS_PER_RUN = 150;
/** The length, then the API's key and version and the correlation id. */
const [LENGTH_BYTES, FIXED_HEADER_BYTES] = [4, 8];
/** These wait for as long as the request says, or are never answered. */
const WAITING_APIS = ['Produce', 'Fetch', 'ShareFetch', 'JoinGroup', 'SyncGroup'];
const BUSY_APIS = [
  ...WAITING_APIS,
  'OffsetCommit',
  'AddPartitionsToTxn',
  'AddOffsetsToTxn',
  'TxnOffsetCommit',
];
/** A response may hold this much of the broker's state, and this many bytes for each byte of the request. */
const [MAX_STATE_BYTES, MAX_GROWTH] = [200_000, 100];
/** Counts in this range are lawful, and would spend the run on creating partitions. */
const SLOW_PARTITION_COUNTS = { above: 20, upTo: 500_000 };
const STORING_APIS = /^(SyncGroup|Produce|TxnOffsetCommit)$|ToTxn$|GroupHeartbeat$|^AlterShareGroupOffsets$/;
const OVERSIZED_RECORD = /^Cannot store the membership.*(segment|max\.message)\.bytes|than fit in a record$/;
const OVERRIDES = {
  'default.replication.factor': '1',
  'min.insync.replicas': '1',
  'offsets.topic.replication.factor': '1',
  'transaction.state.log.replication.factor': '1',
  'transaction.state.log.min.isr': '1',
  'share.coordinator.state.topic.replication.factor': '1',
  'group.initial.rebalance.delay.ms': '0',
  'auto.create.topics.enable': 'true',
};
/** The ACLs that a run creates then decide its later requests. */
const AUTHORIZER = {
  'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
  'allow.everyone.if.no.acl.found': 'true',
};

/** A running broker answers or hangs up, logs no error, and can restart on whatever it has stored. */
export async function fuzzRequests(dice: Dice): Promise<void> {
  const cluster = new SimulatedCluster({
    seed: dice.seed,
    brokerCount: 1,
    logDirectoryCount: 2,
    overrides: { ...OVERRIDES, ...(dice.chance(0.3) && AUTHORIZER) },
    checksLogs: false,
  });
  await cluster.run(async () => {
    const machine = cluster.pick(cluster.machines);
    cluster.complaints.excuse(machine.host, /Closing a connection/);
    const maker = new RequestMaker(dice);
    await prepare(cluster, maker);
    await converse(dice, cluster, maker);
    await cluster.sleep(600);
    machine.crash();
    machine.start();
    await cluster.untilHealthy();
    await cluster.sleep(600);
  });
}

async function prepare(cluster: SimulatedCluster, maker: RequestMaker): Promise<void> {
  const client = cluster.client('admin');
  const topics = TOPICS.map((name, index) => ({
    name,
    numPartitions: 2,
    replicationFactor: 1,
    configs: [{ name: 'cleanup.policy', value: index === 0 ? 'delete' : 'compact' }],
  }));
  await client.sendToAny(CreateTopicsApi, { topics });
  await client.sendToAny(FindCoordinatorApi, { coordinatorKeys: ['readers'] });
  const { identity } = await TransactionalProducer.start(client, TRANSACTIONAL_ID, 60_000);
  for (const [field, value] of Object.entries(identity)) maker.learn(field, value);
  client.close();
}

async function converse(dice: Dice, cluster: SimulatedCluster, maker: RequestMaker): Promise<void> {
  const { platform } = cluster.world.spawn('fuzzer', 'client');
  const address = parseAddress(cluster.pick(cluster.machines).address);
  assert(address);
  // The handlers' order depends on the module loader, and a seed must replay under any.
  const all = HANDLERS.map(({ api }) => api).sort((left, right) => left.key - right.key);
  const apis = [...all, ...[1, 2, 3].flatMap(() => all.filter(({ name }) => BUSY_APIS.includes(name)))];
  let wire: Wire | undefined;
  for (let count = 0; count < REQUESTS_PER_RUN; count++) {
    const api = dice.pick(apis);
    const version = api.minVersion + dice.below(api.maxVersion - api.minVersion + 1);
    const frame = frameOf(dice, api, version, maker.make(api));
    if (await isSlow(api, frame)) continue;
    if (!wire?.isOpen) wire = await Wire.open(platform, address);
    const sentAtMs = cluster.nowMs;
    const mayWait = WAITING_APIS.includes(api.name);
    const answer = await wire.exchange(withLength(frame), mayWait ? 50 : 40_000);
    const subject = `Request ${count}, ${api.name} v${version},`;
    assert(mayWait || answer !== 'silence', `${subject} got no answer`);
    if (typeof answer === 'string') continue;
    assert(
      answer.length <= MAX_STATE_BYTES + MAX_GROWTH * frame.length,
      `${subject} of ${frame.length} bytes got ${answer.length}`,
    );
    for (const [field, value] of leavesOf(decodeResponse(api, version, answer).body)) {
      const isUnknownError = /errorCode$/i.test(field) && value === ErrorCode.UNKNOWN_SERVER_ERROR;
      assert(
        !isUnknownError || isOversizedRecord(cluster, api, sentAtMs),
        `${subject} got UNKNOWN_SERVER_ERROR`,
      );
      maker.learn(field, value);
    }
  }
}

/** Kafka has no other code for a group or a transaction that is too large for a record of its topic. */
function isOversizedRecord({ world }: SimulatedCluster, api: Api, sinceMs: number): boolean {
  return (
    STORING_APIS.test(api.name) &&
    world.trace.lines.some(({ timeMs, message }) => timeMs >= sinceMs && OVERSIZED_RECORD.test(message))
  );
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
