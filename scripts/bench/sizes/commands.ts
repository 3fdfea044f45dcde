// The commands that are not views of the table of operations.
import type { Filled } from './fill.ts';
import { odradek, type Time } from './interfaces.ts';
import { fillScope } from './operations.ts';

const PLAIN = [
  '--version',
  'status',
  'logs',
  'topics --list',
  'topics --describe',
  'topics --create --topic made',
  'topics --alter --topic made --partitions 5',
  'configs --describe --entity-type topics',
  'configs --alter --topic wide --add-config retention.ms=86400000',
  'consume --topic orders --from-beginning --until-end',
  'consume --include topic.*|wide --from-beginning --until-end --group reader',
  'groups --list --state --type',
  'groups --describe --group everything',
  'groups --describe --all-groups',
  'transactions --list',
  'transactions --describe-producers --topic wide',
  'transactions --find-hanging',
  'users --list',
  'acls --list',
  'acls --add --allow-principal User:alice --producer --topic orders',
  'acls --remove --allow-principal User:alice --producer --topic orders',
  'quotas --describe',
  'quotas --alter --user alice --set producer_byte_rate=1000000',
  'elect --all-topic-partitions',
  'repair',
  'log-dirs',
  'metadata --broker 2',
  'zk ls -R /',
];

const repeat = (flag: string, values: readonly string[]): string =>
  values.map((value) => `${flag} ${value}`).join(' ');

export async function runCommands(filled: Filled, time: Time): Promise<void> {
  const { cluster, topics, idleGroups } = filled;
  /** `rest` is too long or too random to be part of the feature's name. */
  async function run(command: string, rest = '', input = ''): Promise<string> {
    let output = '';
    const args = `${command} ${rest}`.trim().split(' ');
    await time(command, async () => (output = await odradek(cluster, args, input)));
    return output;
  }
  for (const command of PLAIN) await run(command);
  await run('users --set --user alice', '', 'a password');
  const lines = await run('consume --topic orders --from-beginning --until-end --json');
  await run('produce --topic copies --from-json', '', lines);
  await run('produce --topic copies', '', lines);
  await run('produce --topic wide --from-json', '', lines);
  await run('groups --reset-offsets --all-topics --to-latest --execute', repeat('--group', idleGroups));
  const plan = await run('reassign --generate --broker-list 1,2,3', repeat('--topic', topics));
  await run('reassign --execute --throttle 100000000', '--reassignment-json-file -', plan);
  await run('reassign --verify', '--reassignment-json-file -', plan);
  const { prefix, groups } = await fillScope(filled);
  await run('groups --delete', repeat('--group', groups));
  await run('topics --delete', `--topic ${prefix}.*`);
}
