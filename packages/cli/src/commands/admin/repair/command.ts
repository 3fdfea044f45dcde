import type { Command } from 'commander';
import { type ClusterOptions, defineClusterCommand } from '../common/define.ts';
import { integer } from '../common/usage.ts';

export interface RepairOptions extends ClusterOptions {
  readonly acceptLoss?: true;
  readonly force?: true;
  readonly topic?: string;
  readonly partition?: number;
}

export function defineRepair(program: Command): void {
  const definition = {
    name: 'repair',
    description: 'List damaged replicas, or give up records that no replica has',
    examples: ['--topic orders', '--accept-loss --topic orders --partition 0'],
  };
  defineClusterCommand(program, definition, () => import('./run.ts'))
    .option('--accept-loss', "give up a partition's damaged records for good, so that readers can go on")
    .option('--force', 'with --accept-loss: even while a replica that may have them is away')
    .option('--topic <name>', 'only this topic')
    .option('--partition <number>', 'only this partition of it', integer(0));
}
