import { findCoordinators, Group, groupFor, hasCode, type KafkaClient, throwIfError } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { ErrorCode, KafkaError, ListGroupsApi } from '@odradek/protocol';
import { compareText, liveBrokerIds } from '../common/cluster.ts';
import { plural, report, table, throwProblems } from '../common/output.ts';
import { checkFlagsFit, commaList, exactlyOne, required, UsageError } from '../common/usage.ts';
import type { GroupsOptions } from './command.ts';
import { describeGroups, noSuchGroup } from './describe.ts';
import { printResets, RESET_TARGETS, resetOffsets, selectPartitions } from './reset.ts';

const STATES = [
  'PreparingRebalance',
  'CompletingRebalance',
  'NotReady',
  'Assigning',
  'Reconciling',
  'Stable',
  'Empty',
  'Dead',
];
const TYPES = ['classic', 'consumer', 'share', 'streams'];
const ACTIONS_ON_GROUPS = ['describe', 'resetOffsets', 'delete', 'deleteOffsets'] as const;

export function chooseAction(options: GroupsOptions): 'list' | (typeof ACTIONS_ON_GROUPS)[number] {
  const action = exactlyOne(options, ['list', ...ACTIONS_ON_GROUPS]);
  checkFlagsFit(options, action, {
    group: ACTIONS_ON_GROUPS,
    state: ['list', 'describe'],
    type: ['list'],
    members: ['describe'],
    offsets: ['describe'],
    topic: ['resetOffsets', 'deleteOffsets'],
    ...Object.fromEntries(
      [...RESET_TARGETS, 'allTopics', 'dryRun', 'execute'].map((flag) => [flag, ['resetOffsets']]),
    ),
  });
  return action;
}

async function selectGroups(client: KafkaClient, options: GroupsOptions): Promise<Group[]> {
  exactlyOne(options, ['group', 'allGroups']);
  // With no broker in reach, this fails at once, where the search for a coordinator would retry.
  await client.metadata([]);
  const ids = options.group ?? (await listGroups(client)).map(({ group }) => group);
  return locateGroups(client, ids);
}

export async function locateGroups(client: KafkaClient, named: readonly string[]): Promise<Group[]> {
  const ids = [...new Set(named)];
  const coordinatorIds = await findCoordinators(client, 'Group', ids);
  return ids.map((id) => new Group(client, id, coordinatorIds.get(id)));
}

export async function run(client: KafkaClient, options: GroupsOptions): Promise<void> {
  const action = chooseAction(options);
  if (action === 'list') return printList(client, options);
  const groups = await selectGroups(client, options);
  if (action === 'describe') return describeGroups(client, groups, options);
  if (action === 'resetOffsets') return printResets(await resetOffsets(client, groups, options), options);
  if (action === 'delete') return deleteEach(groups, options, 'group', (group) => group.delete());
  const partitions = await selectPartitions(client, required(options, 'topic', action));
  return deleteEach(
    groups,
    options,
    `the offsets of ${plural(partitions.length, 'partition')} from group`,
    async (group) => {
      const description = await group.describe();
      if (description.groupType === 'share' && options.topic?.some((selector) => selector.includes(':')))
        throw new UsageError(`Group ${group.id} is a share group, which can only forget whole topics`);
      await groupFor(client, description, group.brokerId).deleteOffsets(partitions);
    },
  );
}

/** Each broker knows only the groups that it coordinates. */
async function listGroups(
  client: KafkaClient,
): Promise<{ group: string; type: string; state: string; protocolType: string }[]> {
  await client.metadata([]);
  const groups = await client.retry(async () => {
    const lists = (await liveBrokerIds(client)).map(async (brokerId) => {
      const response = await client.send(brokerId, ListGroupsApi, {});
      throwIfError(response, `Broker ${brokerId}`);
      return response.groups;
    });
    return (await Promise.all(lists)).flat();
  });
  return groups
    .map(({ groupId, groupType, groupState, protocolType }) => ({
      group: groupId,
      type: groupType.toLowerCase() || 'classic',
      state: groupState,
      protocolType,
    }))
    .sort((a, b) => compareText(a.group, b.group));
}

/** Those that --state and --type let through. */
export async function filterGroups(
  client: KafkaClient,
  options: GroupsOptions,
): ReturnType<typeof listGroups> {
  const states = parseFilter(options.state, 'state', STATES);
  const types = parseFilter(options.type, 'type', TYPES);
  return (await listGroups(client)).filter(
    ({ state, type }) => (states?.includes(state) ?? true) && (types?.includes(type) ?? true),
  );
}

async function printList(client: KafkaClient, options: GroupsOptions): Promise<void> {
  const groups = await filterGroups(client, options);
  const lines =
    (options.state ?? options.type)
      ? table(groups, {
          GROUP: ({ group }) => group,
          ...(options.type && { TYPE: ({ type }) => type }),
          ...(options.state && { STATE: ({ state }) => state }),
        })
      : groups.map(({ group }) => group);
  await report(options, groups, lines);
}

/** Undefined for a flag that is absent, or that only asks for its column. */
function parseFilter(
  given: string | true | undefined,
  what: string,
  names: readonly string[],
): string[] | undefined {
  if (typeof given !== 'string') return undefined;
  return commaList(given).map((text) => {
    const name = names.find((each) => each.toLowerCase() === text.toLowerCase().replaceAll('_', ''));
    if (!name) throw new UsageError(`"${text}" is not a ${what}. These are: ${names.join(', ')}`);
    return name;
  });
}

async function deleteEach(
  groups: readonly Group[],
  options: GroupsOptions,
  what: string,
  remove: (group: Group) => Promise<void>,
): Promise<void> {
  const deleted: string[] = [];
  const problems: string[] = [];
  for (const group of groups) {
    try {
      await remove(group);
      deleted.push(group.id);
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      problems.push(explain(group, error).message);
    }
  }
  await report(
    options,
    { deleted },
    deleted.map((id) => `Deleted ${what} ${id}.`),
  );
  throwProblems(problems);
}

function explain(group: Group, error: KafkaError): Error {
  if (hasCode(error, ErrorCode.GROUP_ID_NOT_FOUND)) return noSuchGroup(group);
  const isInUse = hasCode(error, ErrorCode.NON_EMPTY_GROUP, ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
  return isInUse ? new UserError(`${error.message}. Stop its consumers first`) : error;
}
