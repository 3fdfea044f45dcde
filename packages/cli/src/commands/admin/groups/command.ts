import { clientCommand } from '../common/define.ts';
import { integer, nonNegativeLong, repeated } from '../common/usage.ts';
import { parseDateTime, parseDuration } from './times.ts';

/** Times and durations are parsed to milliseconds. */
export const groups = clientCommand('groups', 'List, describe, rewind or delete consumer groups', [
  '--list',
  '--describe --group billing',
  '--reset-offsets --group billing --topic orders --to-earliest --execute',
  '--reset-offsets --group billing --topic orders:0,1 --by-duration PT15M',
  '--delete --group billing',
])
  .option('--list', 'print the ids of groups')
  .option('--describe', 'print the state, the lag, and whom a rebalance awaits')
  .option('--reset-offsets', 'move the offsets of a group that has no members')
  .option('--delete', 'delete groups that have no members')
  .option('--delete-offsets', "delete a group's offsets for --topic")
  .option('--group <id>', 'a group; may be repeated', repeated)
  .option('--all-groups', 'every group')
  .option(
    '--state [states]',
    'print only states; with --list, keep the groups in these, such as Stable,Empty',
  )
  .option(
    '--type [types]',
    'with --list, print types, and keep the groups of these: classic, consumer, share, streams',
  )
  .option('--members', 'describe members and their partitions')
  .option('--offsets', 'describe offsets and lag (the default)')
  .option('--topic <name[:0,1]>', 'a topic, or some of its partitions; may be repeated', repeated)
  .option('--all-topics', 'every partition for which the group has an offset')
  .option('--to-earliest', 'reset to the oldest record')
  .option('--to-latest', 'reset to the end')
  .option('--to-current', 'reset to the committed offset')
  .option('--to-offset <offset>', 'reset to this offset', nonNegativeLong)
  .option(
    '--shift-by <count>',
    'move forward, or back if negative',
    integer(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  )
  .option(
    '--to-datetime <time>',
    'reset to a time such as 2030-01-31T09:00:00, in UTC unless it has a zone',
    parseDateTime,
  )
  .option('--by-duration <duration>', 'reset to this long ago, such as PT15M or P1DT2H', parseDuration)
  .option('--dry-run', 'print the new offsets and change nothing (the default)')
  .option('--execute', 'store the new offsets');

export type GroupsOptions = ReturnType<typeof groups.opts>;
