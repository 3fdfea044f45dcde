import { clientCommand } from '../common/define.ts';
import { integer } from '../common/usage.ts';

export const repair = clientCommand(
  'repair',
  'List damaged replicas, or give up records that no replica has',
  ['--topic orders', '--accept-loss --topic orders --partition 0'],
)
  .option('--accept-loss', "give up a partition's damaged records for good, so that readers can go on")
  .option('--force', 'with --accept-loss: even while a replica that may have them is away')
  .option('--topic <name>', 'only this topic')
  .option('--partition <number>', 'only this partition of it', integer(0));

export type RepairOptions = ReturnType<typeof repair.opts>;
