import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, nodeDisk, UserError, type FileLock } from '@odradek/platform';
import type { Janitor } from './janitor.ts';

/** The highest N among the entries called `PREFIX-N`, or 0. */
function highestNumbered(directory: string, prefix: string): number {
  const pattern = new RegExp(`^${prefix}-(\\d+)$`);
  const names = statSync(directory, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(directory) : [];
  return Math.max(0, ...names.map((name) => Number(pattern.exec(name)?.[1] ?? 0)));
}

/** `log.dirs` is a list: a broker would take each part for a directory, and write outside this one. */
function refuseComma(path: string): void {
  if (path.includes(',')) throw new UserError(`A data directory's path cannot hold a comma: ${path}`);
}

function resolveGiven(path: string): string {
  // No shell has expanded it in a library call, in `--data-dir=~/kafka`, or on Windows.
  return resolve(path.replace(/^~(?=$|[/\\])/, () => homedir()));
}

const logFileIn = (directory: string, brokerId: number): string => join(directory, `broker-${brokerId}.log`);

/** What the brokers of a data directory have logged, whether or not a cluster runs in it. */
export function listLogFiles(givenPath: string): { id: number; logFile: string }[] {
  const path = resolveGiven(givenPath);
  const ids = Array.from({ length: highestNumbered(path, 'broker') }, (_, index) => index + 1);
  return ids.map((id) => ({ id, logFile: logFileIn(path, id) })).filter(({ logFile }) => existsSync(logFile));
}

/** Where a cluster keeps its files: ZooKeeper's, and for each broker `broker-N/logs-K/` and `broker-N.log`. */
export class DataDirectory {
  readonly path: string;
  /** Only a directory that the user named has one: nobody else knows a temporary directory. */
  readonly #lock: FileLock | undefined;

  private constructor(path: string, lock?: FileLock) {
    this.path = path;
    this.#lock = lock;
  }

  static createTemporary(janitor: Janitor): DataDirectory {
    const path = resolve(tmpdir(), `odradek-${randomBytes(6).toString('hex')}`);
    refuseComma(path);
    janitor.watchPath(path);
    mkdirSync(path, { mode: 0o700 });
    return new DataDirectory(path);
  }

  static open(givenPath: string): DataDirectory {
    const path = resolveGiven(givenPath);
    refuseComma(path);
    let lock;
    try {
      mkdirSync(path, { recursive: true });
      lock = nodeDisk.tryLock(join(path, '.lock'));
    } catch (error) {
      throw new UserError(`Cannot use ${path} as the data directory: ${messageOf(error)}`);
    }
    if (!lock) throw new UserError(`Another cluster is running in ${path}.`);
    const directory = new DataDirectory(path, lock);
    rmSync(directory.requestFiles, { recursive: true, force: true });
    return directory;
  }

  get isTemporary(): boolean {
    return this.#lock === undefined;
  }

  /** For the request trace and the counts of aimed faults, which do not outlast the cluster. */
  get requestFiles(): string {
    return join(this.path, '.odradek-requests');
  }

  /** How many brokers earlier runs have left data for. */
  countBrokers(): number {
    return highestNumbered(this.path, 'broker');
  }

  /** At least `count`, and all those of earlier runs: leaving one out would lose its replicas. */
  logDirectories(brokerId: number, count: number): string[] {
    const parent = join(this.path, `broker-${brokerId}`);
    const length = Math.max(count, highestNumbered(parent, 'logs'));
    return Array.from({ length }, (_, index) => join(parent, `logs-${index + 1}`));
  }

  logFile(brokerId: number): string {
    return logFileIn(this.path, brokerId);
  }

  async close(): Promise<void> {
    const path = this.isTemporary ? this.path : this.requestFiles;
    await rm(path, { recursive: true, force: true, maxRetries: 5 });
    this.#lock?.release();
  }
}
