import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, startCluster } from '@odradek/cluster';
import { deferred, type Random, seededRandom, toError, UserError } from '@odradek/platform';
import { Violation } from '@odradek/simulator';
import { type Clients, readPartition, startClients } from './clients.ts';
import { pick, possibleFaults, SURVIVOR_ID } from './faults.ts';
import { CHECKED_TOPICS, History, PARTITION_COUNT } from './history.ts';
import { judgeResources, type ResourceSample, sampleResources } from './resources.ts';

const SESSION_TIMEOUT_MS = 3000;
const HEALING_MS = 120_000;
const EXPECTED_EVENTS = ['acknowledged', 'read', 'end', 'found-commit', 'assigned'];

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
      'offsets.topic.segment.bytes': 20_000,
    },
    topics: [
      { name: 'ledger', partitions },
      { name: 'table', partitions, configs: { 'cleanup.policy': 'compact', 'segment.bytes': 20_000 } },
      // Unchecked. It keeps retention busy, and fills the brokers' caches early.
      { name: 'ballast', configs: { 'segment.bytes': 2_000_000, 'retention.bytes': 4_000_000 } },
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
    const servers = cluster.bootstrapServers.join();
    clients = await startClients(servers, (line) => {
      record(line);
      try {
        history.observe(line);
      } catch (error) {
        violation.reject(toError(error));
      }
    });
    const samples = await Promise.race([injectFaults(cluster, history, options), violation.promise]);
    await Promise.race([clients.finish(), violation.promise]);
    for (const topic of CHECKED_TOPICS) {
      for (let partition = 0; partition < PARTITION_COUNT; partition++) {
        history.observeFinalLog(topic, partition, await readPartition(servers, topic, partition));
      }
    }
    say(`Checked: ${[...history.counts].map(([kind, count]) => `${count} ${kind}`).join(', ')}`);
    const { lines, isFlat } = judgeResources(samples, options.durationMs);
    for (const line of lines) say(`Broker ${SURVIVOR_ID}, ${line}`);
    if (!isFlat) throw new Violation(`Broker ${SURVIVOR_ID} keeps taking more memory or files`);
  } finally {
    clients?.kill();
    await cluster.close();
  }
}

async function injectFaults(
  cluster: Cluster,
  history: History,
  { seed, durationMs, say }: ChaosOptions,
): Promise<ResourceSample[]> {
  const random = seededRandom(seed);
  const samples: ResourceSample[] = [];
  await untilProgress(history, EXPECTED_EVENTS);
  for (const endMs = performance.now() + durationMs; performance.now() < endMs;) {
    await runRound(cluster, random, say);
    await cluster.waitUntilHealthy();
    const exited = cluster.brokers.find(({ state }) => state !== 'running');
    if (exited) throw new Violation(`Broker ${exited.id} exited by itself: see ${exited.logFile}`);
    await untilProgress(history, ['acknowledged', 'found-commit']);
    samples.push(sampleResources(cluster.broker(SURVIVOR_ID).pid ?? 0));
  }
  await untilProgress(history, ['acknowledged', 'read', 'end']);
  return samples;
}

/** One fault, or two that overlap, for anything from a moment to twice the session timeout. */
async function runRound(cluster: Cluster, random: Random, say: (line: string) => void): Promise<void> {
  const possible = await possibleFaults(cluster, random);
  const [first, second] = [pick(random, possible), pick(random, possible)];
  const faults = first.scope === second.scope ? [first] : [first, second];
  // A broker can be told of a link's fault only while it runs, and can start only when all else works.
  const order = ['link', 'zookeeper', 'process'];
  faults.sort((left, right) => order.indexOf(left.scope) - order.indexOf(right.scope));
  const remedies = [];
  for (const fault of faults) {
    say(fault.name);
    remedies.push(await fault.strike());
    await sleep((2 * SESSION_TIMEOUT_MS * random.fraction() ** 2) / faults.length);
  }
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
      throw new Violation(`The cluster is healthy, yet no client reports: ${stuck.join(', ')}`);
  }
}
