import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  ClusterTimeoutError,
  ClusterUnreachableError,
  connectBackend,
  createClusterHandle,
  type Cluster,
  type LocalBackend,
  type RemoteBackend,
} from '@odradek/cluster';
import { messageOf, UserError } from '@odradek/platform';

// `up` leaves a file for each running cluster, by which the other commands find it. It holds the
// cluster's secret address, so only its owner may read it.

const VERSION = 1;

interface Entry {
  readonly version: number;
  readonly address: string;
  /** Its link, with the token if it has one. */
  readonly dashboard?: string | undefined;
  /** The brokers that were killed, stopped or paused as "controller", the latest last. */
  readonly formerControllerIds: readonly number[];
}

export interface ClusterChoice {
  readonly port?: number;
}

export interface FoundCluster {
  readonly cluster: Cluster;
  readonly backend: RemoteBackend;
  readonly dashboard: string | undefined;
  readonly formerControllerIds: readonly number[];
  rememberController(id: number): void;
}

function registryDirectory(): string {
  const home = process.env.ODRADEK_HOME ?? '';
  return join(home === '' ? join(homedir(), '.odradek') : home, 'clusters');
}

function entryPath(pid: number): string {
  return join(registryDirectory(), `${pid}.json`);
}

/** In one step, or a command that looks meanwhile would find no cluster. */
function writeEntry(path: string, entry: Entry): void {
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, JSON.stringify(entry), { mode: 0o600 });
  renameSync(draft, path);
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Undefined if it has just been removed. */
function readEntry(path: string): Entry | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8')) as Entry;
  } catch {
    return undefined;
  }
}

export function registerCluster(backend: LocalBackend, dashboard: string | undefined): void {
  const path = entryPath(process.pid);
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    backend.adopt(path, () => rmSync(path, { force: true }));
    writeEntry(path, { version: VERSION, address: backend.address, dashboard, formerControllerIds: [] });
  } catch (error) {
    throw new UserError(
      `Cannot record the cluster (${messageOf(error)}). Set ODRADEK_HOME to a writable directory.`,
    );
  }
}

async function connectTo(pid: number): Promise<FoundCluster | undefined> {
  const path = entryPath(pid);
  const entry = readEntry(path);
  if (!entry) return undefined;
  if (entry.version > VERSION) throw new UserError(`${path} was written by a newer Odradek: use that one.`);
  try {
    const backend = await connectBackend(entry.address);
    return {
      backend,
      cluster: createClusterHandle(backend),
      dashboard: entry.dashboard,
      formerControllerIds: entry.formerControllerIds,
      rememberController(id) {
        const others = entry.formerControllerIds.filter((other) => other !== id);
        writeEntry(path, { ...entry, formerControllerIds: [...others, id] });
      },
    };
  } catch (error) {
    if (error instanceof ClusterTimeoutError) {
      throw new UserError(
        `The cluster of process ${pid} does not answer. If it is suspended, resume or end it.`,
      );
    }
    if (!(error instanceof ClusterUnreachableError)) throw error;
    // Left by a crash of the whole machine. While the process lives, the failure may be ours and may pass.
    if (!isAlive(pid)) rmSync(path, { force: true });
    return undefined;
  }
}

export function firstPort(cluster: Cluster): number {
  return Number(cluster.broker(1).address.split(':').at(-1));
}

export async function listClusters(): Promise<FoundCluster[]> {
  const directory = registryDirectory();
  const names = existsSync(directory) ? readdirSync(directory) : [];
  const pids = names.filter((name) => /^\d+\.json$/.test(name)).map((name) => Number.parseInt(name));
  const found = await Promise.all(pids.map(connectTo));
  return found.filter((each) => each !== undefined);
}

export async function lookForCluster({ port }: ClusterChoice): Promise<FoundCluster | undefined> {
  const matches = (await listClusters()).filter(
    ({ cluster }) => port === undefined || port === firstPort(cluster),
  );
  if (matches.length <= 1) return matches[0];
  const ports = matches.map(({ cluster }) => firstPort(cluster)).sort((left, right) => left - right);
  throw new UserError(`Several clusters are running. Choose one with --port: ${ports.join(', ')}.`);
}

export function describeAbsence({ port }: ClusterChoice): string {
  return `No cluster from "odradek up" is running${port === undefined ? '' : ` on port ${port}`}.`;
}

export async function findCluster(choice: ClusterChoice): Promise<FoundCluster> {
  const found = await lookForCluster(choice);
  if (!found) throw new UserError(describeAbsence(choice));
  return found;
}
