import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, startCluster } from '@odradek/cluster';
import {
  deferred,
  nodeClock,
  type Random,
  seededRandom,
  toError,
  UserError,
  withTimeout,
} from '@odradek/platform';
import { Violation } from '@odradek/simulator';
import { type Clients, readPartition, startClients } from './clients.ts';
import { pick, possibleFaults, SURVIVOR_ID } from './faults.ts';
import { CHECKED_TOPICS, History, PARTITION_COUNT, TRANSACTIONAL_TOPIC } from './history.ts';
import { judgeResources, type ResourceSample, sampleResources } from './resources.ts';
import { BALLAST_TOPIC, fillTailCache } from './warm-up.ts';

const SESSION_TIMEOUT_MS = 3000;
const HEALING_MS = 120_000;
/** Longer than any client's own patience, so that it can say what it waits for. */
const FINISHING_MS = 300_000;
const WRITES = ['acknowledged', 'found-commit', 'transaction-committed'];
const READS = ['read', 'end', 'transaction-read'];

export interface ChaosOptions {
  readonly seed: number;
  readonly durationMs: number;
  /** Kept afterwards, with the brokers' logs. */
  readonly dataDirectory: string;
  readonly say: (line: string) => void;
  readonly record: (line: string) => void;
}

function startChaosCluster(dataDirectory: string): Promise<Cluster> {
  const partitions = PARTITION_COUNT;
  return startCluster({
    zookeeper: 'auto',
    dataDirectory,
    timeoutMs: HEALING_MS,
    overrides: {
      'zookeeper.session.timeout.ms': SESSION_TIMEOUT_MS,
      'replica.lag.time.max.ms': SESSION_TIMEOUT_MS,
      'log.retention.check.interval.ms': 2000,
      'log.segment.delete.delay.ms': 1000,
      'log.cleaner.backoff.ms': 2000,
      'log.scrub.interval.ms': 2000,
      'offsets.topic.segment.bytes': 20_000,
      'transaction.state.log.segment.bytes': 20_000,
    },
    topics: [
      { name: 'ledger', partitions },
      { name: 'table', partitions, configs: { 'cleanup.policy': 'compact', 'segment.bytes': 20_000 } },
      { name: TRANSACTIONAL_TOPIC, partitions },
      // Unchecked. It keeps retention busy, and the brokers' caches turning over.
      {
        name: BALLAST_TOPIC,
        partitions,
        configs: { 'segment.bytes': 2_000_000, 'retention.bytes': 4_000_000 },
      },
    ],
  });
}

/** Throws a Violation if the cluster breaks a promise. */
export async function runChaos(options: ChaosOptions): Promise<void> {
  const { say, record } = options;
  const history = new History();
  const violation = deferred<never>();
  const cluster = await startChaosCluster(options.dataDirectory);
  let clients: Clients | undefined;
  try {
    if (cluster.zookeeper.kind === 'embedded')
      throw new UserError('Chaos needs a real ZooKeeper: install one, or start Docker');
    await fillTailCache(cluster.bootstrapServers, SURVIVOR_ID);
    const servers = cluster.bootstrapServers.join();
    clients = await startClients(servers, join(options.dataDirectory, 'clients.log'), (line) => {
      record(line);
      try {
        history.observe(line);
      } catch (error) {
        violation.reject(toError(error));
      }
    });
    const samples = await Promise.race([injectFaults(cluster, history, options), violation.promise]);
    const { lines, isFlat } = judgeResources(samples, options.durationMs);
    for (const line of lines) say(`Broker ${SURVIVOR_ID}, ${line}`);
    const finished = withTimeout(nodeClock, FINISHING_MS, 'Closing the clients', clients.finish());
    await Promise.race([finished, violation.promise]);
    await readEverything(servers, history);
    say(`Checked: ${[...history.counts].map(([kind, count]) => `${count} ${kind}`).join(', ')}`);
    if (!isFlat) throw new Violation(`Broker ${SURVIVOR_ID} keeps taking more memory or files`);
  } finally {
    clients?.kill();
    await cluster.close();
  }
}

async function readEverything(servers: string, history: History): Promise<void> {
  const transactional = [];
  for (let partition = 0; partition < PARTITION_COUNT; partition++) {
    for (const topic of CHECKED_TOPICS)
      history.observeFinalLog(topic, partition, await readPartition(servers, topic, partition));
    transactional.push({
      all: await readPartition(servers, TRANSACTIONAL_TOPIC, partition),
      committed: await readPartition(servers, TRANSACTIONAL_TOPIC, partition, 'read_committed'),
    });
  }
  history.observeFinalTransactions(transactional);
}

async function injectFaults(
  cluster: Cluster,
  history: History,
  { seed, durationMs, say, record }: ChaosOptions,
): Promise<ResourceSample[]> {
  const random = seededRandom(seed);
  const samples: ResourceSample[] = [];
  await untilProgress(history, [...WRITES, ...READS, 'assigned']);
  for (const endMs = performance.now() + durationMs; performance.now() < endMs;) {
    await runRound(cluster, history, random, say);
    await cluster.waitUntilHealthy();
    const exited = cluster.brokers.find(({ state }) => state !== 'running');
    if (exited) throw new Violation(`Broker ${exited.id} exited by itself: see ${exited.logFile}`);
    await untilProgress(history, WRITES);
    const sample = sampleResources(cluster.broker(SURVIVOR_ID).pid ?? 0);
    record(`Broker ${SURVIVOR_ID} holds ${JSON.stringify(sample)}`);
    samples.push(sample);
  }
  await untilProgress(history, [...WRITES, ...READS]);
  return samples;
}

/** One fault, or two that overlap, for up to twice the session timeout. A long outage adds as much again. */
async function runRound(
  cluster: Cluster,
  history: History,
  random: Random,
  say: (line: string) => void,
): Promise<void> {
  const possible = await possibleFaults(cluster, random);
  const [first, second] = [pick(random, possible), pick(random, possible)];
  const isAlone = first.scope === second.scope || (first.sparesClients && random.fraction() < 0.5);
  const faults = isAlone ? [first] : [first, second];
  // A broker can be told of a link's fault only while it runs, and can start only when all else works.
  const order = ['link', 'zookeeper', 'process'];
  faults.sort((left, right) => order.indexOf(left.scope) - order.indexOf(right.scope));
  const remedies = [];
  for (const fault of faults) {
    say(fault.name);
    remedies.push(await fault.strike());
    if (fault.isLongOutage) await sleep(2 * SESSION_TIMEOUT_MS);
    await sleep((2 * SESSION_TIMEOUT_MS * random.fraction() ** 2) / faults.length);
  }
  if (isAlone && first.sparesClients) await untilProgress(history, [...WRITES, ...READS]);
  await Promise.all(remedies.map((remedy) => remedy()));
}

/** The clients must carry on by themselves. */
async function untilProgress({ counts }: History, kinds: readonly string[]): Promise<void> {
  const before = new Map(counts);
  const deadlineMs = performance.now() + HEALING_MS;
  for (;;) {
    await sleep(50);
    const stuck = kinds.filter((kind) => counts.get(kind) === before.get(kind));
    if (stuck.length === 0) return;
    if (performance.now() > deadlineMs)
      throw new Violation(`The cluster should be serving, yet no client reports: ${stuck.join(', ')}`);
  }
}
