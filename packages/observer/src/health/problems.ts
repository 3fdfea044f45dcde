import {
  effectiveMinIsr,
  NO_CONTROLLER,
  NO_LEADER,
  OFFSETS_TOPIC,
  SHARE_STATE_TOPIC,
  TRANSACTION_STATE_TOPIC,
  type ClusterImage,
  type PartitionState,
  type TopicImage,
} from '@odradek/metadata';
import { conditionOfPartition } from './conditions.ts';

/** More than are shown, so that the message can say that there are more. */
const MAX_PARTITION_PROBLEMS = 20;
const MAX_REPAIRS = 10;

/** What clients lose when one of these cannot be written. */
const REFUSED_BY_TOPIC = new Map([
  [OFFSETS_TOPIC, 'rebalances and offset commits'],
  [TRANSACTION_STATE_TOPIC, 'transactions'],
  [SHARE_STATE_TOPIC, 'deliveries to share groups'],
]);

/** What a wait was for, or what stands in its way. */
export type Finding<T> = { readonly value: T } | { readonly problems: readonly string[] };

/** What a topic gets that is created without settings of its own. */
export interface TopicDefaults {
  readonly replicationFactor: number;
  readonly minIsr: number;
}

export interface ViewRequest {
  /** Asks what is wrong with the partitions, given that these brokers run. */
  readonly runningIds?: readonly number[];
  readonly listsRefusals?: boolean;
  readonly leaderOf?: { readonly topic: string; readonly partition: number };
}

/** What one broker believes, summed up where the image is, since that can be large. */
export interface BrokerView {
  readonly isReady: boolean;
  /** It may be serving all the same, under leases. */
  readonly lacksSession?: boolean;
  readonly version: number;
  readonly controllerId: number;
  readonly liveIds: readonly number[];
  readonly partitionProblems: readonly string[];
  /** Of its own replicas, if the request asked what is wrong with the partitions. */
  readonly damage?: readonly { readonly name: string; readonly problem: string }[];
  /** Likewise. Each starts with its time. */
  readonly repairs?: readonly string[];
  /** Empty unless the request asked for them. */
  readonly refusals: readonly string[];
  /** Absent if the partition is unknown. */
  readonly leaderId?: number;
}

/** By the id of each running broker. Undefined if it did not answer. */
export type Views = ReadonlyMap<number, BrokerView | undefined>;

function partitionProblem(state: PartitionState, runningIds: readonly number[]): string | undefined {
  const leader = runningIds.includes(state.leader) ? state.leader : null;
  if (conditionOfPartition({ leader, isr: state.isr, replicas: state.replicas }) === 'offline')
    return state.leader === NO_LEADER
      ? 'has no leader'
      : `is led by broker ${state.leader}, which is not running`;
  const gone = state.isr.find((id) => !runningIds.includes(id));
  if (gone !== undefined) return `still has broker ${gone} in its ISR`;
  const behind = state.replicas.find(
    (id) => runningIds.includes(id) && !state.isr.includes(id) && !state.offlineReplicas.includes(id),
  );
  return behind === undefined ? undefined : `is not in sync on broker ${behind}`;
}

function partitionProblems(image: ClusterImage, runningIds: readonly number[]): string[] {
  const problems = [];
  for (const topic of image.topics()) {
    for (const state of topic.partitions) {
      const problem = partitionProblem(state, runningIds);
      if (problem) problems.push(`${topic.name}-${state.partition} ${problem}`);
      if (problems.length === MAX_PARTITION_PROBLEMS) return problems;
    }
  }
  return problems;
}

function topicRefusal(image: ClusterImage, topic: TopicImage): string | undefined {
  const short = topic.partitions.filter(
    (state) => state.leader !== NO_LEADER && state.isr.length < effectiveMinIsr(image, topic, state),
  );
  const [first] = short;
  if (!first) return undefined;
  const what = REFUSED_BY_TOPIC.get(topic.name) ?? 'writes with acks=all';
  const where = `${short.length} of ${topic.partitions.length} partitions of ${topic.name}`;
  const why = `${topic.name}-${first.partition} has ${first.isr.length} in sync, and min.insync.replicas is ${effectiveMinIsr(image, topic, first)}`;
  return `${what} are refused on ${where}: ${why}`;
}

function refusals(image: ClusterImage, { replicationFactor, minIsr }: TopicDefaults): string[] {
  const found = [...image.topics()].flatMap((topic) => topicRefusal(image, topic) ?? []);
  const liveCount = image.brokers.length;
  // A cluster that has no topic yet is no better off for it.
  if (liveCount < Math.min(replicationFactor, minIsr)) {
    found.unshift(
      `new topics are refused: they need ${replicationFactor} brokers, and the cluster has ${liveCount}`,
    );
  }
  const hiddenCount = found.length - MAX_PARTITION_PROBLEMS;
  return hiddenCount > 0
    ? [...found.slice(0, MAX_PARTITION_PROBLEMS), `${hiddenCount} more topics refuse writes`]
    : found;
}

export function summarize(
  image: ClusterImage,
  isReady: boolean,
  defaults: TopicDefaults,
  { runningIds, listsRefusals, leaderOf }: ViewRequest,
): BrokerView {
  return {
    isReady,
    version: image.version,
    controllerId: image.controllerId,
    liveIds: image.brokers.map(({ id }) => id),
    partitionProblems: runningIds ? partitionProblems(image, runningIds) : [],
    refusals: listsRefusals ? refusals(image, defaults) : [],
    leaderId: leaderOf && image.topic(leaderOf.topic)?.partitions[leaderOf.partition]?.leader,
  };
}

function newestView(views: Views): BrokerView | undefined {
  const ready = [...views.values()].filter((view): view is BrokerView => view?.isReady === true);
  return ready.sort((left, right) => right.version - left.version)[0];
}

export function bestInformedId(views: Views): number | undefined {
  const newest = newestView(views);
  return newest && [...views.keys()].find((id) => views.get(id) === newest);
}

function viewProblems(views: Views, newest: BrokerView | undefined): string[] {
  if (views.size === 0) return ['no broker is running'];
  return [...views].flatMap(([id, view]) => {
    if (!view) return `broker ${id} does not answer`;
    if (!view.isReady) return `broker ${id} has not joined the cluster`;
    if (view.lacksSession) return `broker ${id} has no ZooKeeper session`;
    if (view.version === newest?.version) return [];
    return `broker ${id} is at metadata version ${view.version}, behind ${String(newest?.version)}`;
  });
}

function controllerProblem(views: Views, { controllerId }: BrokerView): string | undefined {
  if (controllerId === NO_CONTROLLER) return 'there is no controller';
  if (!views.has(controllerId)) return `the controller is still broker ${controllerId}, which is not running`;
  return undefined;
}

const damageOf = (views: Views): NonNullable<BrokerView['damage']> =>
  [...views.values()].flatMap((view) => view?.damage ?? []);

/** Empty once the running brokers have settled, which is what `waitUntilHealthy` waits for. */
export function healthProblems(views: Views): string[] {
  const newest = newestView(views);
  const problems = viewProblems(views, newest);
  if (!newest) return problems;
  return [
    ...problems,
    controllerProblem(views, newest) ?? [],
    [...views.keys()]
      .filter((id) => !newest.liveIds.includes(id))
      .map((id) => `broker ${id} is not registered`),
    newest.liveIds
      .filter((id) => !views.has(id))
      .map((id) => `broker ${id} is not running but still registered`),
    damageOf(views)
      .slice(0, MAX_PARTITION_PROBLEMS)
      .map(({ problem }) => problem),
    newest.partitionProblems,
  ].flat();
}

/** Damaged partitions hold up no start: it may take a running cluster, and `odradek repair`, to mend them. */
export function startProblems(views: Views): string[] {
  const damaged = new Set(damageOf(views).map(({ name }) => name));
  return healthProblems(views).filter((problem) => !damaged.has(problem.slice(0, problem.indexOf(' '))));
}

/** What `odradek status` reports: also what no wait would mend, since it takes somebody to act. */
export function statusProblems(views: Views): string[] {
  return [...healthProblems(views), ...(newestView(views)?.refusals ?? [])];
}

/** Newest first. */
export function recentRepairs(views: Views): string[] {
  return [...views.values()]
    .flatMap((view) => view?.repairs ?? [])
    .sort()
    .reverse()
    .slice(0, MAX_REPAIRS);
}

/** The newest view decides, since a broker that is cut off may believe anything, and the chosen one must agree. */
function findAgreed(
  views: Views,
  pick: (view: BrokerView) => number | undefined,
  role: string,
): Finding<number> {
  const newest = newestView(views);
  if (!newest) return { problems: viewProblems(views, newest) };
  const id = pick(newest);
  if (id === undefined) return { problems: ['there is no such partition'] };
  if (id < 0) return { problems: [`there is no ${role}`] };
  if (!views.has(id)) return { problems: [`the ${role} is still broker ${id}, which is not running`] };
  const own = views.get(id);
  return own?.isReady && pick(own) === id ? { value: id } : { problems: [`broker ${id} has not taken over`] };
}

export function findController(views: Views): Finding<number> {
  return findAgreed(views, (view) => view.controllerId, 'controller');
}

export function findLeader(views: Views): Finding<number> {
  return findAgreed(views, (view) => view.leaderId, 'leader');
}
