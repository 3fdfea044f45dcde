import { type Command, InvalidArgumentError } from 'commander';
import { type ClusterOptions, defineClusterCommand } from '../common/define.ts';
import { integer } from '../common/usage.ts';

export interface ElectOptions extends ClusterOptions {
  readonly electionType: 'preferred' | 'unclean';
  readonly allTopicPartitions?: true;
  readonly topic?: string;
  readonly partition?: number;
  readonly pathToJsonFile?: string;
}

export function defineElect(program: Command): void {
  const definition = {
    name: 'elect',
    description: 'Move leadership back to preferred replicas, or force a leader',
    examples: ['--all-topic-partitions', '--election-type unclean --topic orders --partition 0'],
  };
  defineClusterCommand(program, definition, () => import('./run.ts'))
    .option(
      '--election-type <type>',
      'preferred, or unclean, which can lose acknowledged records',
      parseType,
      'preferred',
    )
    .option('--all-topic-partitions', 'every partition')
    .option('--topic <name>', "this topic's partitions")
    .option('--partition <number>', 'only this one of them', integer(0))
    .option('--path-to-json-file <file>', 'those in {"partitions":[{"topic":"orders","partition":0}]}');
}

function parseType(text: string): string {
  if (/^(preferred|unclean)$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError('It must be preferred or unclean.');
}
