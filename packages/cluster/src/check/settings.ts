import * as v from 'valibot';
import { nodeRandom, randomBelow } from '@odradek/platform';
import type { ClusterOptions, TopicOptions } from '../api.ts';
import type { CheckOptions, Guarantee, IdPlace } from '../check-api.ts';
import { InvalidInputError } from '../failure.ts';
import { checkClusterOptions } from '../options.ts';
import {
  anyText,
  checkInput,
  choice,
  fields,
  flag,
  integer,
  list,
  optional,
  type Schema,
  text,
} from '../schema.ts';

const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_PARTITION_COUNT = 3;
/** Short enough to type. */
const RANDOM_SEED_BOUND = 1_000_000;

export interface Settings extends CheckOptions {
  readonly command: readonly [string, ...string[]];
  readonly expect: Guarantee;
  readonly seed: number;
  readonly timeoutMs: number;
  readonly cluster: ClusterOptions;
}

const idPlace = v.custom<IdPlace>(
  (value) => typeof value === 'string' && /^(key|header:.+|json:[^.]+(\.[^.]+)*)$/.test(value),
  'key, header:NAME or json:FIELD',
);

const checkOptions = fields({
  command: list(anyText()),
  input: optional(text()),
  output: text(),
  match: optional(idPlace),
  inputId: optional(idPlace),
  expect: optional(choice(['at-least-once', 'exactly-once'])),
  records: optional(list(v.any())),
  seed: optional(integer(0)),
  failFast: optional(flag()),
  timeoutMs: optional(integer(1)),
  cluster: optional(v.any()),
  onProgress: optional(v.function('a function')),
  onOutput: optional(v.function('a function')),
} satisfies Record<keyof CheckOptions, Schema>);

/** The verdict counts records, so the log must keep each one. */
function withTopics(cluster: ClusterOptions, names: readonly string[]): ClusterOptions {
  const { topics = [], trace } = cluster;
  const judged = names.map((name): TopicOptions => {
    const declared = topics.find((topic) => topic.name === name);
    return {
      ...declared,
      name,
      partitions: declared?.assignment ? undefined : (declared?.partitions ?? DEFAULT_PARTITION_COUNT),
      configs: {
        ...declared?.configs,
        'cleanup.policy': 'delete',
        'retention.ms': -1,
        'retention.bytes': -1,
      },
    };
  });
  return {
    ...cluster,
    topics: [...judged, ...topics.filter(({ name }) => !names.includes(name))],
    trace: { ...trace, enabled: true, records: true },
  };
}

export function settle(options: CheckOptions): Settings {
  checkInput(checkOptions, options as unknown, 'check');
  const { input, output, cluster = {} } = options;
  const [program, ...args] = options.command;
  checkClusterOptions(cluster, 'check.cluster');
  if (!program) throw new InvalidInputError('The command must name a program.');
  if (input === output) throw new InvalidInputError('The input and the output must be different topics.');
  if (input === undefined && (options.records ?? options.inputId) !== undefined)
    throw new InvalidInputError('Without an input topic, there are no records to feed and no ids in them.');
  const match = options.match ?? (input === undefined ? undefined : 'key');
  return {
    ...options,
    command: [program, ...args],
    match,
    inputId: options.inputId ?? match,
    expect: options.expect ?? 'at-least-once',
    seed: options.seed ?? randomBelow(nodeRandom, RANDOM_SEED_BOUND),
    timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    cluster: withTopics(cluster, input === undefined ? [output] : [input, output]),
  };
}
