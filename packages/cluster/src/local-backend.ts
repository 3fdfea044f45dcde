import { deferred, UserError } from '@odradek/platform';
import type { ClusterOptions } from './api.ts';
import { DataDirectory } from './host/data-directory.ts';
import { Janitor } from './host/janitor.ts';
import { type ClusterDescription, LocalCluster } from './local-cluster.ts';
import { type Backend, type Call, checkCall } from './operations/index.ts';
import { scopedInput } from './operations/scopes.ts';
import { checkClusterOptions } from './options.ts';
import { startControlServer } from './remote/control-server.ts';

/** What the CLI and the tests can choose beyond a user's options. */
export interface HostOptions {
  readonly hasSignals?: boolean;
  /** Whether closing stops the brokers in order. By default that is done only for data that is kept. */
  readonly stopsInOrder?: boolean;
  readonly onWarning?: (message: string) => void;
}

export interface LocalBackend extends Backend {
  readonly local: LocalCluster;
  /** Resolves when the cluster has ended, whoever ended it. */
  readonly closed: Promise<void>;
  /** Why `auto` took no better kind of ZooKeeper. */
  readonly passedOverZooKeepers: readonly string[];
  /** Calls `remove` once the cluster has ended. If this process dies instead, the janitor removes `path`. */
  adopt(path: string, remove: () => void): void;
}

/** Steps that undo the start, run last first. One that fails does not keep the rest from running. */
class Teardown {
  readonly #steps: (() => Promise<void> | void)[] = [];
  readonly #lastSteps: (() => void)[] = [];
  #finished: Promise<void> | undefined;

  get hasBegun(): boolean {
    return this.#finished !== undefined;
  }

  add(step: () => Promise<void> | void): void {
    this.#steps.push(step);
  }

  /** For a step that runs after all the others. */
  addLast(step: () => void): void {
    this.#lastSteps.push(step);
  }

  run(): Promise<void> {
    return (this.#finished ??= [...this.#lastSteps, ...this.#steps].reduceRight<Promise<void>>(
      (done, step) => done.finally(step),
      Promise.resolve(),
    ));
  }
}

/** Each broker complains of the same misspelt property. */
function warnOnce(
  warn = (message: string): void => process.emitWarning(message, 'OdradekWarning'),
): (message: string) => void {
  const given = new Set<string>();
  return (message) => {
    if (!given.has(message)) warn(message);
    given.add(message);
  };
}

function openDataDirectory({ dataDirectory }: ClusterOptions, janitor: Janitor): DataDirectory {
  return dataDirectory === undefined
    ? DataDirectory.createTemporary(janitor)
    : DataDirectory.open(dataDirectory);
}

async function serve(cluster: LocalCluster, janitor: Janitor, teardown: Teardown): Promise<LocalBackend> {
  const { passedOver } = await cluster.zookeeper;
  const closed = deferred();
  const describe = (): ClusterDescription => cluster.describe();

  async function perform(name: string, given: unknown, scopePath?: string): Promise<object> {
    const input = scopePath === undefined ? given : scopedInput(cluster, scopePath, name, given);
    const operation = checkCall(name, input);
    // A cluster that is stopping can still be found, so that a second `down` waits for its end.
    if (teardown.hasBegun && name !== 'describe' && name !== 'shutDown')
      throw new UserError('The cluster is closed.');
    return (await operation.run(cluster, input)) ?? {};
  }

  const server = await startControlServer({ perform, describe });
  cluster.server = {
    address: server.address,
    shutDown() {
      void close().catch(() => undefined);
      return teardown.run();
    },
  };
  let closing: Promise<void> | undefined;
  // The server goes last, so that whoever asked it for the shutdown gets an answer.
  const close = (): Promise<void> =>
    (closing ??= teardown
      .run()
      .finally(() => server.close())
      .finally(closed.resolve));

  return {
    address: server.address,
    local: cluster,
    call: perform as Call,
    describe,
    close,
    closed: closed.promise,
    passedOverZooKeepers: passedOver,
    adopt(path, remove) {
      janitor.watchPath(path);
      teardown.addLast(remove);
    },
  };
}

/** Resolves once the cluster is usable. If it fails, nothing is left behind. */
export async function startBackend(options: ClusterOptions, host: HostOptions = {}): Promise<LocalBackend> {
  checkClusterOptions(options);
  const teardown = new Teardown();
  try {
    const janitor = new Janitor();
    teardown.add(() => janitor.dismiss());
    const dataDirectory = openDataDirectory(options, janitor);
    teardown.add(() => dataDirectory.close());
    const cluster = new LocalCluster(options, dataDirectory, {
      janitor,
      hasSignals: host.hasSignals ?? process.platform !== 'win32',
      onWarning: warnOnce(host.onWarning),
    });
    teardown.add(() => cluster.close());
    await cluster.start();
    if (host.stopsInOrder ?? !dataDirectory.isTemporary) teardown.add(() => cluster.stopBrokersInOrder());
    return await serve(cluster, janitor, teardown);
  } catch (error) {
    await teardown.run();
    throw error;
  }
}
