import { setTimeout as delay } from 'node:timers/promises';
import {
  groupBy,
  type KafkaClient,
  partitionLag,
  partitionName,
  partitionsOfGroup,
  type TopicPartition,
  totalLag,
} from '@odradek/client';
import { OFFSETS_TOPIC } from '@odradek/metadata';
import { createClient, describeFailure, nowMs, REQUEST_TIMEOUT_MS } from '@odradek/observer';
import type { ClusterObserver } from '../observe/cluster-observer.ts';
import { runningAddresses } from '../observe/running-addresses.ts';
import type { GroupDetailView, GroupView, MemberView, QueryCalls } from '../query-messages.ts';
import { readCoordinators } from './coordinators.ts';
import { type GroupFacts, type GroupSummary, readGroup } from './group-types.ts';
import { readHighWatermarks } from './leaders.ts';
import { byName, count, describeGaps, excerpt, matcher, slice } from './lists.ts';

const PAGE_SIZE = 25;
const MAX_HOLDINGS = 20;
const MAX_HOLDERS = 3;

type Listed = GroupSummary & { readonly coordinatorId: number };
type Measured = ReturnType<typeof measure>;

interface Described {
  readonly listed: Listed;
  readonly facts?: GroupFacts;
  /** Why there are no facts. */
  readonly problem?: string;
  readonly partitions: readonly TopicPartition[];
}

export async function listGroups(
  observer: ClusterObserver,
  { search = '', first = 0 }: QueryCalls['groups']['request'],
): Promise<QueryCalls['groups']['result']> {
  const { groups, coordinators, readAtMs } = findGroups(observer);
  const matches = matcher(search);
  const isExact = ({ groupId }: Listed): number => Number(groupId === search);
  const found = groups
    .filter(({ groupId }) => matches(groupId))
    .sort((left, right) => isExact(right) - isExact(left) || byName.compare(left.groupId, right.groupId));
  const page = slice(found, first, PAGE_SIZE);
  const measured = await measureAll(observer, page.items);
  const unread = coordinators.unread();
  const total = count(groups.length, 'group') + (unread.length > 0 ? ' found' : '');
  return {
    groups: { ...page, items: measured.map(({ view }) => view) },
    coverage: {
      scope: search ? `${found.length.toLocaleString('en')} matching, of ${total}.` : `${total}.`,
      ageMs: nowMs() - readAtMs,
      unread: [...unread, ...describeUnmeasured(measured)],
      cut: [],
    },
  };
}

export async function describeGroup(
  observer: ClusterObserver,
  { groupId, search = '', firstMember = 0, firstPartition = 0 }: QueryCalls['group']['request'],
): Promise<GroupDetailView> {
  const { groups, coordinators, readAtMs } = findGroups(observer);
  const measured = await measureAll(
    observer,
    groups.filter((group) => group.groupId === groupId),
  );
  const coverage = {
    scope: search ? 'The members and partitions that match.' : 'All its members and partitions.',
    ageMs: nowMs() - readAtMs,
    unread: [...coordinators.unread(groupId), ...describeUnmeasured(measured)],
    cut: [],
  };
  if (!measured[0]?.facts) return { coverage, group: null };

  const { view, listed, facts, positions } = measured[0];
  const matches = matcher(search);
  const members = memberViews(listed, facts).filter(({ memberId, instanceId, clientId, host, holds }) =>
    matches(memberId, instanceId, clientId, host, ...(holds?.names ?? [])),
  );
  const holdings = groupBy(
    facts.members.flatMap(({ memberId, partitions }) => partitions.map((it) => ({ ...it, memberId }))),
    partitionName,
  );
  const holdersOf = (name: string): string[] => holdings.get(name)?.map(({ memberId }) => memberId) ?? [];
  const partitions = positions
    .filter(({ name }) => matches(name, ...holdersOf(name)))
    .map(({ name, ...position }) => ({
      name,
      holders: excerpt(holdersOf(name), MAX_HOLDERS),
      offset: position.currentOffset,
      endOffset: position.logEndOffset,
      lag: partitionLag(position),
    }))
    .sort((left, right) => (right.lag ?? 0) - (left.lag ?? 0) || byName.compare(left.name, right.name));
  return {
    coverage,
    group: {
      ...view,
      assignor: facts.assignor,
      offsetName: facts.offsetName,
      members: slice(members, firstMember, PAGE_SIZE),
      partitions: slice(partitions, firstPartition, PAGE_SIZE),
    },
  };
}

function findGroups(observer: ClusterObserver) {
  const coordinators = readCoordinators(observer, OFFSETS_TOPIC, 'groups', ({ groups }) => groups);
  const groups = coordinators.states.flatMap(({ brokerId, state }) =>
    state.groups
      .filter(({ groupId }) => coordinators.isCoordinator(brokerId, groupId))
      .map((group): Listed => ({ ...group, coordinatorId: brokerId })),
  );
  return { groups, coordinators, readAtMs: nowMs() - coordinators.ageMs };
}

/** The ends are read after the groups' offsets. An older end would understate the lag, or lie before a commit. */
async function measureAll(observer: ClusterObserver, groups: readonly Listed[]): Promise<Measured[]> {
  if (groups.length === 0) return [];
  const client = createClient(runningAddresses(observer), observer.security);
  const described = await Promise.all(groups.map((group) => describe(observer, client, group))).finally(() =>
    client.close(),
  );
  const ends = await readHighWatermarks(
    observer,
    described.flatMap(({ partitions }) => partitions),
  );
  return described.map((group) => measure(observer, group, ends));
}

/** A group that cannot be described is still listed, with what its coordinator last said. */
async function describe(observer: ClusterObserver, client: KafkaClient, listed: Listed): Promise<Described> {
  // The client's own tries add up, and would hold back the news that the coordinator has gone.
  const patience = delay(REQUEST_TIMEOUT_MS, undefined, { ref: false }).then(() => {
    throw new Error(`broker ${listed.coordinatorId} does not answer`);
  });
  try {
    const facts = await Promise.race([readGroup(client, listed), patience]);
    const used = [...facts.members.flatMap(({ partitions }) => partitions), ...facts.offsets];
    return { listed, facts, partitions: partitionsOfGroup(used, [...observer.partitions.values()]) };
  } catch (error) {
    return { listed, problem: describeFailure(error, `broker ${listed.coordinatorId}`), partitions: [] };
  }
}

function measure(
  observer: ClusterObserver,
  { listed, facts, problem, partitions }: Described,
  ends: ReadonlyMap<string, number>,
) {
  const current = new Map(facts?.offsets.map((offset) => [partitionName(offset), offset]));
  const positions = partitions.map(partitionName).map((name) => ({
    name,
    currentOffset: current.get(name)?.offset ?? null,
    unfinishedCount: current.get(name)?.unfinishedCount,
    logStartOffset: observer.leaderReplica(name)?.logStartOffset ?? null,
    logEndOffset: ends.get(name) ?? null,
  }));
  const { groupId, type, state, coordinatorId, memberCount, awaitedMembers } = listed;
  const view: GroupView = {
    groupId,
    type,
    state,
    coordinatorId,
    memberCount,
    awaitedCount: awaitedMembers.length,
    lag: totalLag(positions),
    partitionCount: facts ? positions.length : null,
  };
  return { listed, view, facts, problem, positions };
}

function describeUnmeasured(measured: readonly Measured[]): string[] {
  const gaps = measured.flatMap(({ listed, problem }) =>
    problem ? { subject: listed, reason: problem } : [],
  );
  const endless = new Set(
    measured.flatMap(({ positions }) => positions.flatMap((it) => (it.logEndOffset === null ? it.name : []))),
  );
  return [
    ...describeGaps(gaps, ({ length }) => `the members and offsets of ${count(length, 'group')}`),
    ...(endless.size > 0
      ? [`The lag on ${count(endless.size, 'partition')}: no leader has given the end.`]
      : []),
  ];
}

function memberViews({ awaitedMembers }: Listed, { members }: GroupFacts): MemberView[] {
  const awaited = new Set(awaitedMembers);
  const joined = new Set(members.map(({ memberId }) => memberId));
  const pending = awaitedMembers
    .filter((memberId) => !joined.has(memberId))
    .map((memberId) => ({ memberId, groupInstanceId: null, clientId: null, host: null, holds: null }));
  return [...members, ...pending]
    .map(({ memberId, groupInstanceId, clientId, host, holds }) => ({
      memberId,
      instanceId: groupInstanceId,
      clientId,
      host,
      holds: holds && excerpt(holds, MAX_HOLDINGS),
      isAwaited: awaited.has(memberId),
    }))
    .sort(
      (left, right) =>
        Number(right.isAwaited) - Number(left.isAwaited) || byName.compare(left.memberId, right.memberId),
    );
}
