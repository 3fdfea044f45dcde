import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { IdPlace } from '@odradek/cluster';
import { integer } from '../admin/common/usage.ts';
import { check } from '../cluster/start-flags.ts';

function parseIdPlace(text: string): IdPlace {
  if (/^(key$|(header|json):.)/.test(text)) return text as IdPlace;
  throw new InvalidArgumentError('It must be key, header:NAME or json:FIELD.');
}

export const checkFlags = check
  .optionsGroup('What to check:')
  .option('--input <topic>', 'the topic that it reads (default: none, and it is judged as a producer alone)')
  .requiredOption('--output <topic>', 'the topic that it writes, one record for each that it reads')
  .option(
    '--match <place>',
    "where an output holds its input's id: key, header:NAME or json:FIELD (default: key)",
    parseIdPlace,
  )
  .option('--input-id <place>', 'where an input holds its id (default: as --match)', parseIdPlace)
  .addOption(
    new Option('--expect <guarantee>', '(default: at-least-once)').choices([
      'at-least-once',
      'exactly-once',
    ] as const),
  )
  .option('--records <file>', 'the input, a value on each line; - is standard input (default: generated)')
  .option('--from-json', 'each of those lines is a whole record, as consume --json prints it')
  .option('--seed <number>', 'chooses the faults and their order (default: a random one)', integer(0))
  .option('--timeout <seconds>', 'for the whole check (default: 60)', integer(1, 86_400))
  .option('--fail-fast', 'end at the first finding')
  .option('--verbose', "show the application's output")
  .option('--json', 'print the result as JSON')
  .option('--junit <file>', 'also write a JUnit report')
  .argument('<program>', 'finds the cluster in KAFKA_BOOTSTRAP_SERVERS')
  .argument('[arguments...]', 'passed on as they are, with no shell')
  .usage('[options] -- <program> [arguments...]')
  .passThroughOptions();

export type CheckFlags = ReturnType<typeof checkFlags.opts>;
