import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  type Backend,
  ClusterTimeoutError,
  ClusterUnreachableError,
  connectBackend,
  createClusterHandle,
  InvalidInputError,
  type Cluster,
  type ClusterOptions,
  type LocalBackend,
} from '@odradek/cluster';
import { messageOf, UserError } from '@odradek/platform';
import type { ClusterChoice } from './local-command.ts';
import { isAlive } from './parents.ts';

// `up` leaves a file in clusters/ for each running cluster, by which the other commands find it. It holds the
// cluster's secret address, so only its owner may read it. A file in kept/ outlives the cluster: for each
// name, it says where the latest cluster keeps its data, unless that was temporary.

const VERSION = 1;

interface Entry {
  readonly name?: string | undefined;
  readonly address: string;
  /** Its link, with the token if it has one. */
  readonly dashboard?: string | undefined;
}

interface KeptData {
  readonly name?: string | undefined;
  readonly port: number;
  readonly dataDirectory: string;
  readonly startedAtMs: number;
}

export interface FoundCluster extends Entry {
  readonly cluster: Cluster;
  readonly backend: Backend;
}

function folder(kind: 'clusters' | 'kept'): string {
  const home = process.env.ODRADEK_HOME ?? '';
  return join(home === '' ? join(homedir(), '.odradek') : home, kind);
}

/** In one step, or a command that looks meanwhile would find half of it. */
export function writeRecord(path: string, record: object): void {
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify({ version: VERSION, ...record }), { mode: 0o600 });
  renameSync(draft, path);
}

/** Undefined if there is none, or it has just been removed. */
export function readRecord(path: string): object | undefined {
  let record;
  try {
    record = JSON.parse(readFileSync(path, 'utf8')) as { version: number };
  } catch {
    return undefined;
  }
  if (record.version > VERSION) throw new UserError(`${path} was written by a newer Odradek: use that one.`);
  return record;
}

function recordsIn(directory: string): string[] {
  return existsSync(directory) ? readdirSync(directory).filter((name) => name.endsWith('.json')) : [];
}

export function firstPort(cluster: Cluster): number {
  return Number(cluster.broker(1).address.split(':').at(-1));
}

export function registerCluster(
  backend: LocalBackend,
  { name, dashboard, options }: Omit<Entry, 'address'> & { options: ClusterOptions },
): void {
  const path = join(folder('clusters'), `${process.pid}.json`);
  const keptPath = join(folder('kept'), `${name ?? '_'}.json`);
  const cluster = createClusterHandle(backend);
  const { address, dataDirectory } = cluster;
  const kept: KeptData = { name, port: firstPort(cluster), dataDirectory, startedAtMs: Date.now() };
  try {
    if (options.dataDirectory === undefined) rmSync(keptPath, { force: true });
    else writeRecord(keptPath, kept);
    backend.adopt(path, () => rmSync(path, { force: true }));
    writeRecord(path, { name, address, dashboard } satisfies Entry);
  } catch (error) {
    throw new UserError(
      `Cannot record the cluster (${messageOf(error)}). Set ODRADEK_HOME to a writable directory.`,
    );
  }
}

/** Undefined if nothing answers there. */
async function connectTo(entry: Entry, whose: string): Promise<FoundCluster | undefined> {
  try {
    // At a scope's address, each operation is that scope's.
    const [address = '', scopePath] = entry.address.split(/\/(?=scopes\/)/);
    const whole = await connectBackend(address);
    const backend: Backend = { ...whole, call: (name, input) => whole.call(name, input, scopePath) };
    return { ...entry, backend, cluster: createClusterHandle(backend) };
  } catch (error) {
    if (error instanceof ClusterUnreachableError) return undefined;
    if (error instanceof InvalidInputError)
      throw new UserError(`${whose} has no valid address. "odradek status --json" shows a cluster's.`);
    if (!(error instanceof ClusterTimeoutError)) throw error;
    throw new UserError(`The cluster of ${whose} does not answer. If it is suspended, resume or end it.`);
  }
}

/** Only the cluster of that name is asked, so that another one that is suspended is not in the way. */
export async function listClusters(name?: string): Promise<FoundCluster[]> {
  const found = recordsIn(folder('clusters')).map(async (file) => {
    const [path, pid] = [join(folder('clusters'), file), Number.parseInt(file)];
    const entry = readRecord(path) as Entry | undefined;
    if (!entry || !(pid > 0) || (name !== undefined && entry.name !== name)) return undefined;
    const cluster = await connectTo(entry, `process ${pid}`);
    // Left by a crash of the whole machine. While the process lives, the failure may be ours and may pass.
    if (!cluster && !isAlive(pid)) rmSync(path, { force: true });
    return cluster;
  });
  return (await Promise.all(found)).filter((each) => each !== undefined);
}

/** That of the surrounding `odradek run`, or of a test's set-up, unless a flag chooses. */
function addressInEnvironment({ name, port }: ClusterChoice): string | undefined {
  const address = process.env.ODRADEK_ADDRESS;
  return name === undefined && port === undefined && address !== '' ? address : undefined;
}

/** Whether one cluster is meant, and no other will do. */
export function isChosen(choice: ClusterChoice): boolean {
  return (choice.name ?? choice.port ?? addressInEnvironment(choice)) !== undefined;
}

export async function findMatches(choice: ClusterChoice): Promise<FoundCluster[]> {
  const address = addressInEnvironment(choice);
  if (address !== undefined) {
    const found = await connectTo({ address }, 'ODRADEK_ADDRESS');
    return found ? [found] : [];
  }
  const { name, port } = choice;
  return (await listClusters(name)).filter(
    ({ cluster }) => port === undefined || port === firstPort(cluster),
  );
}

export async function lookForCluster(choice: ClusterChoice): Promise<FoundCluster | undefined> {
  const matches = await findMatches(choice);
  if (matches.length <= 1) return matches[0];
  const flags = matches.map(({ name, cluster }) =>
    name === undefined || name === choice.name ? `--port ${firstPort(cluster)}` : `--name ${name}`,
  );
  throw new UserError(`Several clusters are running. Choose one with ${flags.sort().join(' or ')}.`);
}

export function describeAbsence(choice: ClusterChoice): string {
  if (addressInEnvironment(choice) !== undefined) return 'No cluster answers at ODRADEK_ADDRESS.';
  const which = choice.name === undefined ? 'from "odradek up"' : `named ${choice.name}`;
  return `No cluster ${which} is running${choice.port === undefined ? '' : ` on port ${choice.port}`}.`;
}

export async function findCluster(choice: ClusterChoice): Promise<FoundCluster> {
  const found = await lookForCluster(choice);
  if (!found) throw new UserError(describeAbsence(choice));
  return found;
}

/** The data directory of the latest such cluster that kept one. */
export function findKeptData(choice: ClusterChoice): string | undefined {
  if (addressInEnvironment(choice) !== undefined) return undefined;
  return recordsIn(folder('kept'))
    .flatMap((file) => (readRecord(join(folder('kept'), file)) as KeptData | undefined) ?? [])
    .filter(({ name, port }) => (choice.name ?? name) === name && (choice.port ?? port) === port)
    .sort((left, right) => left.startedAtMs - right.startedAtMs)
    .at(-1)?.dataDirectory;
}
