// Faults that are aimed at clients' requests, and the trace of those requests.
import * as v from 'valibot';
import type { FaultOptions, FaultStatus, TracedRequest } from '../api.ts';
import { InvalidInputError } from '../failure.ts';
import type { Aim } from '../faults/aim.ts';
import { statusOf } from '../faults/aimed-faults.ts';
import { checkApiName, errorCodeOf } from '../faults/check-fault.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { traceOptions } from '../options.ts';
import {
  about,
  anyText,
  choice,
  either,
  fields,
  flag,
  integer,
  list,
  long,
  nullable,
  optional,
  type Schema,
  text,
} from '../schema.ts';
import type { Selection } from '../trace/cluster-trace.ts';
import { waitFor } from '../waiting.ts';
import { hostFaults, listHostFaults } from './faults.ts';
import { brokerId, operation, timeoutMs } from './operation.ts';

const ACTIONS = [
  'error',
  'errorAfter',
  'dropResponse',
  'disconnect',
  'delay',
  'hold',
  'throttle',
  'kill',
] as const;
const A_FRACTION = 'a number from 0 to 1';

const faultId = about(integer(1), "A fault's id.");
const apiName = about(text(), "Kafka's name for the API, such as `Produce`.");
const kafkaError = about(
  either([text(), integer(-1)], 'the name or code of a Kafka error'),
  "Kafka's name for the error, or its code.",
);
const ofPrefix = optional(text(), 'Only the faults that were injected with this `prefix`.');

const match = {
  api: optional(apiName),
  topic: optional(text()),
  partition: optional(integer(0)),
  group: optional(text()),
  transactionalId: optional(text()),
  clientId: optional(anyText()),
  broker: optional(brokerId, 'The one that is asked.'),
  prefix: optional(
    text(),
    'Of the client id, or else of a topic, a group or a transactional id in the request.',
  ),
  ownClients: optional(flag(), "Takes in Odradek's own command line and dashboard. Default: false."),
};

const faultOptions = {
  ...match,
  action: choice(ACTIONS),
  error: optional(kafkaError),
  delayMs: optional(integer(1), 'For `delay`.'),
  throttleMs: optional(integer(1), 'For `throttle`.'),
  when: optional(
    choice(['before', 'after']),
    'For `delay`, `hold` and `kill`: before the request is carried out, or after. Default: `before`, but `after` for `kill`.',
  ),
  count: optional(
    either([integer(1), choice(['unlimited'])], "a whole number from 1, or 'unlimited'"),
    'How many requests it strikes, across the brokers. Default: 1, or `unlimited` with a `probability`.',
  ),
  skip: optional(integer(0), 'How many matching requests pass first.'),
  probability: optional(
    v.pipe(v.number(A_FRACTION), v.minValue(0, A_FRACTION), v.maxValue(1, A_FRACTION)),
    'That a matching request is struck.',
  ),
  seed: optional(long(), 'The same seed strikes the same ones of the matching requests. Default: 0.'),
};

const faultStatus: Schema<FaultStatus> = fields({
  id: faultId,
  ...faultOptions,
  hits: about(long(), 'How many requests it has struck.'),
  lastBroker: optional(brokerId, 'Where it last struck.'),
});

const bytes = nullable(either([anyText(), fields({ base64: anyText() })], 'text or base64'));
const producer = { producerId: optional(long()), producerEpoch: optional(integer(-1)) };
const timeMs = about(v.number(), 'Since 1970, with a fraction.');

const tracedRequest: Schema<TracedRequest> = fields({
  timeMs,
  durationMs: v.number(),
  broker: brokerId,
  connection: about(long(), 'Counts from 1 in each run of a broker.'),
  correlationId: integer(-(2 ** 31)),
  clientId: anyText(),
  principal: optional(anyText(), 'Unless the client is anonymous.'),
  api: apiName,
  version: integer(0),
  outcome: choice(['answered', 'unacknowledged', 'disconnected', 'unanswered', 'refused']),
  error: optional(anyText(), 'Of the whole request, or else of the first part that failed.'),
  fault: optional(fields({ id: faultId, action: choice(ACTIONS) }), 'The last that struck it.'),
  topics: list(anyText()),
  groups: list(anyText()),
  transactionalIds: list(anyText()),
  partitions: list(
    fields({
      topic: anyText(),
      partition: integer(0),
      error: optional(anyText()),
      offset: optional(
        long(),
        'Where a batch is stored or a fetch read from, or what was committed or told.',
      ),
      endOffset: optional(long(), 'After the last record that was produced or fetched.'),
      recordCount: optional(integer(0)),
      ...producer,
      sequence: optional(integer(-1)),
      records: optional(
        list(fields({ key: bytes, value: bytes, headers: list(fields({ key: anyText(), value: bytes })) })),
        'Of a Produce, while the trace keeps `records`.',
      ),
    }),
  ),
  acks: optional(integer(-1)),
  ...producer,
  committed: optional(flag(), 'Of an EndTxn: whether it asks to commit.'),
  memberId: optional(anyText()),
  generation: optional(integer(0), "Or the member's epoch."),
  isTruncated: optional(flag(), 'One of its lists has lost what came after 5,000 items.'),
});

async function inject(cluster: LocalCluster, options: FaultOptions & Aim): Promise<FaultStatus> {
  if (options.broker !== undefined) cluster.broker(options.broker);
  const injection = await cluster.aimedFaults.add(options);
  await cluster.pushFaults();
  return statusOf(injection);
}

function clear(cluster: LocalCluster, selection: { id?: number; prefix?: string }): Promise<void> {
  cluster.aimedFaults.clear(selection);
  return cluster.pushFaults();
}

export const REQUEST_OPERATIONS = {
  inject: operation({
    summary: "Aims a fault at clients' requests. It is in force on every broker once this is answered.",
    input: fields(faultOptions),
    output: faultStatus,
    run: inject,
  }),
  injectError: operation({
    summary: 'Answers the next requests of an API with an error, without carrying them out.',
    input: fields({ ...match, api: apiName, error: kafkaError, count: faultOptions.count }),
    async run(cluster, injection) {
      await inject(cluster, { ...injection, action: 'error' });
    },
  }),
  faults: operation({
    summary:
      'Lists the aimed faults that may still strike or that hold a request, and faulty links and directories.',
    input: fields({ prefix: ofPrefix }),
    output: fields({ faults: list(faultStatus), ...hostFaults }),
    run: (cluster, { prefix }) => ({
      faults: cluster.aimedFaults.inForce(prefix),
      ...(prefix === undefined && listHostFaults(cluster)),
    }),
  }),
  fault: operation({
    summary: 'Tells how often an aimed fault has struck, also once it has ended.',
    input: fields({ id: faultId }),
    output: faultStatus,
    run: (cluster, { id }) => statusOf(cluster.aimedFaults.get(id)),
  }),
  waitForFault: operation({
    summary: 'Waits until an aimed fault has struck. After a `kill`, the broker is stopped by then.',
    input: fields({ id: faultId, hits: optional(integer(1), 'How often. Default: 1.'), timeoutMs }),
    output: faultStatus,
    run(cluster, { id, hits = 1, timeoutMs = cluster.timeoutMs }) {
      const injection = cluster.aimedFaults.get(id);
      const { fault, ledger } = injection;
      if (fault.count !== 'unlimited' && hits > fault.count)
        throw new InvalidInputError(
          `Fault ${id} has a count of ${fault.count}, so it cannot strike ${hits} times.`,
        );
      return waitFor<FaultStatus>(
        `fault ${id} ${JSON.stringify(injection.options)} to strike`,
        timeoutMs,
        () => {
          cluster.requireOpen();
          const status = statusOf(injection);
          const dying = cluster.brokers.filter(
            (broker) => fault.action === 'kill' && ledger.struckPids.has(broker.describe().pid ?? 0),
          );
          const problems = dying.map((broker) => `broker ${broker.id} has yet to end`);
          if (status.hits < hits)
            problems.push(`${ledger.matchCount} requests have matched, and it has struck ${status.hits}`);
          if (status.hits < hits && !cluster.aimedFaults.isArmed(id)) problems.push('it has been cleared');
          return Promise.resolve(problems.length > 0 ? { problems } : { value: status });
        },
      );
    },
  }),
  releaseFault: operation({
    summary: 'Ends a `hold`: the requests that it holds go on, and it holds no more.',
    input: fields({ id: faultId }),
    run(cluster, { id }) {
      const { action } = cluster.aimedFaults.get(id).fault;
      if (action !== 'hold')
        throw new InvalidInputError(`Fault ${id} holds nothing: its action is ${action}.`);
      return clear(cluster, { id });
    },
  }),
  clearFaults: operation({
    summary: 'Ends one aimed fault, or all of them. What they hold or delay goes on.',
    input: fields({ id: optional(faultId), prefix: ofPrefix }),
    run: clear,
  }),
  requests: operation({
    summary: 'Lists what clients have sent and got, oldest first, on all brokers, living or dead.',
    input: fields({
      ...match,
      error: optional(
        either([text(), v.literal(true)], "a Kafka error's name, or true"),
        'This error, or with `true` any.',
      ),
      fault: optional(
        either([faultId, v.literal(true)], "a fault's id, or true"),
        'Struck by this fault, or with `true` any.',
      ),
      cursor: optional(long(), 'From an earlier answer: only the requests that have ended since.'),
      atLeast: optional(integer(0), 'Waits until so many match.'),
      last: optional(integer(0), 'Only so many, the latest.'),
      timeoutMs,
    }),
    output: fields({
      requests: list(tracedRequest),
      pending: about(list(tracedRequest), 'The matching requests that have yet to end.'),
      cursor: long(),
      dropped: about(
        long(),
        'How many entries, matching or not, did not fit: since `cursor`, if it is given.',
      ),
      gaps: about(
        list(fields({ broker: brokerId, timeMs, mayLack: choice(['unanswered', 'any']) })),
        'Where a broker died or froze, and could not hand over its last few milliseconds.',
      ),
      isOff: optional(flag(), 'Present while the trace is turned off.'),
    }),
    async run(cluster, { atLeast = 0, last = Infinity, timeoutMs = cluster.timeoutMs, ...filter }) {
      if (filter.broker !== undefined) cluster.broker(filter.broker);
      if (filter.api !== undefined) await checkApiName(filter.api);
      if (typeof filter.error === 'string' && !/^ERROR_\d+$/.test(filter.error))
        await errorCodeOf(filter.error);
      return waitFor<Selection>(
        `${atLeast} requests that match ${JSON.stringify(filter)}`,
        timeoutMs,
        async () => {
          await cluster.readTrace();
          const { requests, ...status } = cluster.trace.select(filter);
          const off = !cluster.trace.settings.enabled && { isOff: true };
          if (requests.length >= atLeast)
            return {
              value: { requests: requests.slice(Math.max(requests.length - last, 0)), ...status, ...off },
            };
          const seen = `${requests.length} have ended, ${status.pending.length} are under way, and ${status.dropped} entries were dropped`;
          return { problems: [off ? 'the trace is turned off' : seen] };
        },
      );
    },
  }),
  configureTrace: operation({
    summary: 'Changes what the request trace keeps from now on.',
    input: traceOptions,
    run(cluster, options) {
      cluster.trace.configure(options);
      return cluster.pushFaults();
    },
  }),
};
