import { InvalidArgumentError } from '@commander-js/extra-typings';
import { clientCommand } from '../common/define.ts';
import { integer } from '../common/usage.ts';

export const elect = clientCommand('elect', 'Move leadership back to preferred replicas, or force a leader', [
  '--all-topic-partitions',
  '--election-type unclean --topic orders --partition 0',
])
  .option(
    '--election-type <type>',
    'preferred; unclean, which can lose acknowledged records; or start-over, for partitions whose logs are gone',
    parseType,
    'preferred',
  )
  .option('--all-topic-partitions', 'every partition')
  .option('--topic <name>', "this topic's partitions")
  .option('--partition <number>', 'only this one of them', integer(0))
  .option('--path-to-json-file <file>', 'those in {"partitions":[{"topic":"orders","partition":0}]}');

export type ElectOptions = ReturnType<typeof elect.opts>;

function parseType(text: string): 'preferred' | 'unclean' | 'start-over' {
  const type = text.toLowerCase();
  if (type === 'preferred' || type === 'unclean' || type === 'start-over') return type;
  throw new InvalidArgumentError('It must be preferred, unclean or start-over.');
}
