// What the request trace costs, as the brokers' CPU time for each request. Linux only.
// One cluster has its trace turned on and off many times over, so that a busy machine weighs on both alike.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { Connection } from '@odradek/client';
import { type Cluster, startCluster } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import { buildBatch, ProduceApi } from '@odradek/protocol';
import { median } from './statistics.ts';

const ROUND_MS = 200;
const WARM_UP_ROUNDS = 5;
const ROUNDS = Number(process.argv[2] ?? 30);

const LOADS = [
  { replicas: [1, 2, 3], batchBytes: 100, inFlight: 1 },
  { replicas: [1, 2, 3], batchBytes: 100, inFlight: 5 },
  { replicas: [1, 2, 3], batchBytes: 16_000, inFlight: 5 },
  { replicas: [1, 2, 3], batchBytes: 500_000, inFlight: 5 },
  { replicas: [1], batchBytes: 100, inFlight: 50 },
];

function cpuMicroseconds({ brokers }: Cluster): number {
  const threads = brokers.flatMap(({ pid }) =>
    readdirSync(`/proc/${String(pid)}/task`).map((thread) => `/proc/${String(pid)}/task/${thread}/schedstat`),
  );
  return threads.reduce((sum, path) => sum + Number.parseInt(readFileSync(path, 'utf8')) / 1000, 0);
}

async function measure(cluster: Cluster, name: string, load: (typeof LOADS)[number]): Promise<object> {
  const { replicas, batchBytes, inFlight } = load;
  await cluster.createTopic({ name, assignment: [replicas], configs: { 'min.insync.replicas': 1 } });
  const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
  const address = parseAddress(cluster.broker(1).address);
  assert(address);
  const connection = await Connection.open(platform, address);
  const partitionData = [{ index: 0, records: buildBatch([{ value: Buffer.alloc(batchBytes) }]) }];
  const request = { acks: -1, timeoutMs: 30_000, topicData: [{ name, partitionData }] };

  const microsecondsPerRequest = async (enabled: boolean): Promise<number> => {
    await cluster.configureTrace({ enabled });
    const [startMicroseconds, endMs] = [cpuMicroseconds(cluster), performance.now() + ROUND_MS];
    let count = 0;
    const keepSending = async (): Promise<void> => {
      for (; performance.now() < endMs; count++) await connection.send(ProduceApi, request);
    };
    await Promise.all(Array.from({ length: inFlight }, keepSending));
    return (cpuMicroseconds(cluster) - startMicroseconds) / count;
  };
  const rounds: { on: number; off: number }[] = [];
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const isOnFirst = round % 2 === 0;
    const [first, second] = [
      await microsecondsPerRequest(isOnFirst),
      await microsecondsPerRequest(!isOnFirst),
    ];
    if (round >= 0) rounds.push(isOnFirst ? { on: first, off: second } : { on: second, off: first });
  }
  connection.close();
  await cluster.reset();

  const [off, on] = [median(rounds.map((each) => each.off)), median(rounds.map((each) => each.on))];
  return {
    ...load,
    replicas: replicas.length,
    'µs/request, off': Number(off.toFixed(1)),
    'µs/request, on': Number(on.toFixed(1)),
    'ns/byte, on': Number(((1000 * on) / batchBytes).toFixed(1)),
    'cost in %': Number((100 * median(rounds.map((each) => each.on / each.off - 1))).toFixed(1)),
  };
}

/** Has the code compiled, and uses up the writes that a broker spends on single requests while it is not busy. */
async function warmUp(cluster: Cluster): Promise<void> {
  await measure(cluster, 'warm-up', { replicas: [1, 2, 3], batchBytes: 100, inFlight: 50 });
}

const cluster = await startCluster();
try {
  await warmUp(cluster);
  const results = [];
  for (const [index, load] of LOADS.entries()) results.push(await measure(cluster, `load-${index}`, load));
  console.table(results);
} finally {
  await cluster.close();
}
