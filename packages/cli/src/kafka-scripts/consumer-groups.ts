import { type DescribedMember, type Group, groupBy, type KafkaClient } from '@odradek/client';
import { formatAddress, UserError } from '@odradek/platform';
import { CONSUMER_PROTOCOL_TYPE, ErrorCode, KafkaError } from '@odradek/protocol';
import { notify } from '../commands/admin/common/output.ts';
import { exactlyOne, integer, required } from '../commands/admin/common/usage.ts';
import { groups, type GroupsOptions } from '../commands/admin/groups/command.ts';
import { buildReport, type GroupReport } from '../commands/admin/groups/describe.ts';
import { resetOffsets, selectPartitions } from '../commands/admin/groups/reset.ts';
import { chooseAction, filterGroups, locateGroups } from '../commands/admin/groups/run.ts';
import { withCluster } from './connect.ts';
import { defineScript } from './define.ts';
import { describeFailure } from './failures.ts';
import { type Column, paddedTable, print } from './output.ts';

const script = defineScript('kafka-consumer-groups', groups.description(), groups)
  .option('--verbose', "with --members, print each one's partitions")
  .option('--export', 'with --reset-offsets, print the new offsets as CSV')
  .option('--timeout <ms>', 'has no effect', integer(0));

type Options = ReturnType<typeof script.opts>;

export const kafkaConsumerGroups = script.action((options) => {
  const action = chooseAction(options);
  const perform = { list, describe, resetOffsets: reset, delete: remove, deleteOffsets }[action];
  return withCluster(options, (client) =>
    perform(client, options).catch((error: unknown) => {
      if (!(error instanceof KafkaError || error instanceof UserError)) throw error;
      // Kafka's tool tells of a refusal, and still succeeds.
      return print(['', `Error: Executing consumer group command failed due to ${describeFailure(error)}`]);
    }),
  );
});

/** Share groups, streams groups and Connect's workers have other tools in Kafka. */
async function consumerGroups(client: KafkaClient, filters: GroupsOptions): ReturnType<typeof filterGroups> {
  return (await filterGroups(client, filters)).filter(({ protocolType }) =>
    ['', CONSUMER_PROTOCOL_TYPE].includes(protocolType),
  );
}

async function selectGroups(client: KafkaClient, options: Options): Promise<Group[]> {
  exactlyOne(options, ['group', 'allGroups']);
  const ids = options.group ?? (await consumerGroups(client, {})).map(({ group }) => group);
  return locateGroups(client, ids);
}

async function list(client: KafkaClient, options: Options): Promise<void> {
  const found = await consumerGroups(client, options);
  if (!options.state && !options.type) return print(found.map(({ group }) => group));
  const width = found.reduce((max, { group }) => Math.max(max, group.length), 15) + 10;
  const columns: Column<(typeof found)[number]>[] = [['GROUP', width, ({ group }) => group]];
  if (options.type) columns.push(['TYPE', 20, ({ type }) => type.charAt(0).toUpperCase() + type.slice(1)]);
  if (options.state) columns.push(['STATE', 20, ({ state }) => state]);
  return print(paddedTable(found, columns));
}

async function describe(client: KafkaClient, options: Options): Promise<void> {
  for (const group of await selectGroups(client, options)) {
    const description = await group.describe();
    if (description.groupState === 'Dead')
      throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND, `Group ${group.id} not found.`);
    const report = await buildReport(client, description, group.brokerId);
    if (report.state === 'Empty') notify('', [`Consumer group '${group.id}' has no active members.`]);
    else if (report.state !== 'Stable') notify('', [`Warning: Consumer group '${group.id}' is rebalancing.`]);

    if (options.members) await print(['', ...memberTable(report, options)]);
    else if (options.state) await print(['', ...(await stateTable(client, group, report))]);
    else if (report.offsets.length > 0) await print(['', ...offsetTable(report)]);
  }
}

function offsetTable({ group, offsets, members }: GroupReport): string[] {
  const byId = new Map<string | null, DescribedMember>(members.map((member) => [member.memberId, member]));
  return paddedTable(offsets, [
    ['GROUP', 15, () => group],
    ['TOPIC', 15, ({ topic }) => topic],
    ['PARTITION', 10, ({ partition }) => partition],
    ['CURRENT-OFFSET', 15, ({ currentOffset }) => currentOffset],
    ['LOG-END-OFFSET', 15, ({ logEndOffset }) => logEndOffset],
    [
      'LAG',
      15,
      ({ currentOffset, logEndOffset }) =>
        currentOffset === null || logEndOffset === null ? null : logEndOffset - currentOffset,
    ],
    ['CONSUMER-ID', 15, ({ memberId }) => memberId],
    ['HOST', 15, ({ memberId }) => byId.get(memberId)?.host],
    ['CLIENT-ID', 0, ({ memberId }) => byId.get(memberId)?.clientId],
  ]);
}

function memberTable({ group, members }: GroupReport, { verbose }: Options): string[] {
  const instance: Column<DescribedMember> = [
    'GROUP-INSTANCE-ID',
    17,
    ({ groupInstanceId }) => groupInstanceId ?? '',
  ];
  const assignment: Column<DescribedMember> = ['CURRENT-ASSIGNMENT', 20, formatAssignment];
  return paddedTable(members, [
    ['GROUP', 15, () => group],
    ['CONSUMER-ID', 15, ({ memberId }) => memberId],
    ...(members.some(({ groupInstanceId }) => groupInstanceId) ? [instance] : []),
    ['HOST', 15, ({ host }) => host],
    ['CLIENT-ID', 15, ({ clientId }) => clientId],
    ['#PARTITIONS', 15, ({ partitions }) => partitions.length],
    ...(verbose ? [assignment] : []),
  ]);
}

function formatAssignment({ partitions }: DescribedMember): string {
  const topics = [...groupBy(partitions, ({ topic }) => topic)].map(
    ([topic, own]) => `${topic}:${own.map(({ partition }) => partition).join()}`,
  );
  return topics.sort().join(';') || '-';
}

async function stateTable(client: KafkaClient, group: Group, report: GroupReport): Promise<string[]> {
  const brokerId = await group.locate();
  const address = client.knownAddress(brokerId);
  return paddedTable(
    [report],
    [
      ['GROUP', 15, () => group.id],
      ['COORDINATOR (ID)', 25, () => `${address ? formatAddress(address) : '-'}  (${brokerId})`],
      ['ASSIGNMENT-STRATEGY', 20, ({ protocol }) => protocol || '-'],
      ['STATE', 20, ({ state }) => state],
      ['#MEMBERS', 0, ({ members }) => members.length],
    ],
  );
}

async function reset(client: KafkaClient, options: Options): Promise<void> {
  const selected = await selectGroups(client, options);
  const inactive: Group[] = [];
  for (const group of selected) {
    const { members, groupState } = await group.describe();
    if (members.length === 0) inactive.push(group);
    else
      await print([
        '',
        `Error: Assignments can only be reset if the group '${group.id}' is inactive, but the current state is ${groupState}.`,
      ]);
  }
  const offsets = await resetOffsets(client, inactive, options);
  if (!options.execute && !options.dryRun)
    notify('WARN: No action will be performed as the --execute option is missing.');
  if (options.export) {
    const rows = offsets.map(({ group, topic, partition, offset }) =>
      [...(selected.length > 1 ? [group] : []), topic, partition, offset].join(),
    );
    return print([...rows, '']);
  }
  return print([
    '',
    ...paddedTable(offsets, [
      ['GROUP', 15, ({ group }) => group],
      ['TOPIC', 15, ({ topic }) => topic],
      ['PARTITION', 10, ({ partition }) => partition],
      ['NEW-OFFSET', 0, ({ offset }) => offset],
    ]),
  ]);
}

async function remove(client: KafkaClient, options: Options): Promise<void> {
  const deleted: string[] = [];
  const failures: string[] = [];
  for (const group of await selectGroups(client, options)) {
    try {
      await group.delete();
      deleted.push(`'${group.id}'`);
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      failures.push(`* Group '${group.id}' could not be deleted due to: ${describeFailure(error)}`);
    }
  }
  if (failures.length === 0)
    return print([`Deletion of requested consumer groups (${deleted.join(', ')}) was successful.`]);
  const successes =
    deleted.length > 0 ? ['', `These consumer groups were deleted successfully: ${deleted.join(', ')}`] : [];
  return print(['', 'Error: Deletion of some consumer groups failed:', ...failures, ...successes]);
}

async function deleteOffsets(client: KafkaClient, options: Options): Promise<void> {
  const partitions = await selectPartitions(client, required(options, 'topic', 'deleteOffsets'));
  for (const group of await selectGroups(client, options)) {
    await group.deleteOffsets(partitions);
    await print([
      `Request succeeded for deleting offsets from group ${group.id}.`,
      '',
      ...paddedTable(partitions, [
        ['TOPIC', 15, ({ topic }) => topic],
        ['PARTITION', 10, ({ partition }) => partition],
        ['STATUS', 0, () => 'Successful'],
      ]),
    ]);
  }
}
