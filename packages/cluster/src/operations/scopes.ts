// A scope is a prefix of names, and the place in the trace at which it began. Its address holds both, so the
// cluster keeps nothing for it, and its trace can still be read once it is closed.
import { randomBytes } from 'node:crypto';
import * as v from 'valibot';
import { InvalidInputError, NotFoundError } from '../failure.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { about, anyText, fields, isObject } from '../schema.ts';
import { nothing, operation } from './operation.ts';

const PREFIX_BYTES = 5;
const PREFIX = /^s[0-9a-f]{10}-$/;
const SCOPE_PATH = /^scopes\/(s[0-9a-f]{10}-)(\d{1,15})$/;

const NAMES = ['topic', 'group', 'transactionalId'];

/** What a scope offers: the fields that hold its names, and those that it fills in. The rest affects everyone. */
export const IN_SCOPE: Readonly<Record<string, readonly string[]>> = {
  describe: [],
  clientSettings: [],
  createTopic: ['name'],
  produce: NAMES,
  records: NAMES,
  leader: NAMES,
  moveLeader: NAMES,
  coordinator: NAMES,
  waitForGroup: NAMES,
  rebalance: NAMES,
  inject: [...NAMES, 'prefix'],
  injectError: [...NAMES, 'prefix'],
  faults: ['prefix'],
  fault: ['id'],
  waitForFault: ['id'],
  releaseFault: ['id'],
  clearFaults: ['id', 'prefix'],
  requests: [...NAMES, 'prefix', 'cursor'],
  report: ['prefix', 'cursor'],
  closeScope: ['prefix'],
};

/** A name that has the prefix already stays as it is. */
export function withPrefix(prefix: string, name: string): string {
  return name.startsWith(prefix) ? name : prefix + name;
}

/** The input that a call at a scope's path stands for. What has the wrong shape is left for the schema to judge. */
export function scopedInput(cluster: LocalCluster, path: string, name: string, input: unknown): unknown {
  const [, prefix, cursor] = SCOPE_PATH.exec(path) ?? [];
  if (!prefix) throw new NotFoundError(`There is no scope at ${path}.`);
  const keys = Object.hasOwn(IN_SCOPE, name) ? IN_SCOPE[name] : undefined;
  if (!keys)
    throw new NotFoundError(
      `A scope has no operation '${name}'. It has ${Object.keys(IN_SCOPE).join(', ')}.`,
    );
  if (!isObject(input)) return input;
  if (input.prefix !== undefined) throw new InvalidInputError('A scope takes no prefix: it has its own.');
  const scoped = { ...input };
  for (const key of keys) {
    const value = input[key];
    if (key === 'prefix') scoped.prefix = prefix;
    else if (key === 'cursor') scoped.cursor ??= Number(cursor);
    else if (key !== 'id' && typeof value === 'string' && value !== '')
      scoped[key] = withPrefix(prefix, value);
    else if (
      key === 'id' &&
      typeof value === 'number' &&
      cluster.aimedFaults.get(value).options.prefix !== prefix
    )
      throw new NotFoundError(`Fault ${value} is not this scope's.`);
  }
  return scoped;
}

const notPrefix = "a scope's prefix";
const prefix = about(
  v.pipe(v.string(notPrefix), v.regex(PREFIX, notPrefix)),
  "Begins each of the scope's names.",
);

export const SCOPE_OPERATIONS = {
  scope: operation({
    summary: 'Gives a test its own names, faults and trace, on a cluster that it shares.',
    input: nothing,
    output: fields({
      prefix,
      address: about(
        anyText(),
        "Takes the place of the cluster's address. It puts the prefix before each name.",
      ),
    }),
    async run(cluster) {
      await cluster.readTrace();
      const { cursor } = cluster.trace.select({ cursor: Infinity });
      const prefix = `s${randomBytes(PREFIX_BYTES).toString('hex')}-`;
      return { prefix, address: `${cluster.server.address}/scopes/${prefix}${cursor}` };
    },
  }),
  closeScope: operation({
    summary: "Ends a scope's faults, starts the brokers that they killed, and deletes its topics and groups.",
    input: fields({ prefix }),
    async run(cluster, { prefix }) {
      cluster.aimedFaults.clear({ prefix });
      await cluster.pushFaults();
      const killed = cluster.brokers.filter(({ lastPid }) => cluster.aimedFaults.hasKilled(lastPid, prefix));
      // It may still be dying.
      await Promise.all(killed.map((broker) => broker.kill().then(() => broker.start())));
      await (await import('../kafka/clean-up.ts')).deleteByPrefix(cluster, prefix);
    },
  }),
};
