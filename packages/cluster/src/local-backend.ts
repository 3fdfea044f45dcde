import { deferred, UserError } from '@odradek/platform';
import type { ClusterOptions } from './api.ts';
import { DataDirectory } from './host/data-directory.ts';
import { Janitor } from './host/janitor.ts';
import { LocalCluster } from './local-cluster.ts';
import { createOperations, type Backend, type Call, type ClusterDescription } from './operations.ts';
import { checkClusterOptions } from './options.ts';
import { startControlServer } from './remote/control-server.ts';
import { SHUT_DOWN } from './remote/wire.ts';

/** What the CLI and the tests can choose beyond a user's options. */
export interface HostOptions {
  readonly hasSignals?: boolean;
  /** Whether closing stops the brokers in order. By default that is done only for data that is kept. */
  readonly stopsInOrder?: boolean;
  readonly onWarning?: (message: string) => void;
}

export interface LocalBackend extends Backend {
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
  const { kind, connectString, passedOver } = await cluster.zookeeper;
  const operations = createOperations(cluster) as unknown as Record<string, (request: unknown) => unknown>;
  const closed = deferred();

  const describe = (): ClusterDescription => ({
    brokers: cluster.brokers.map((broker) => broker.describe()),
    zookeeper: { kind, connectString },
    dataDirectory: cluster.dataDirectory.path,
    security: cluster.security?.description,
  });

  async function perform(name: string, request: unknown): Promise<unknown> {
    if (name === SHUT_DOWN) {
      void close().catch(() => undefined);
      return teardown.run();
    }
    // A cluster that is stopping can still be found, so that a second `down` waits for its end.
    if (teardown.hasBegun && name !== 'describe') throw new UserError('The cluster is closed.');
    const operation = Object.hasOwn(operations, name) ? operations[name] : undefined;
    if (!operation) throw new UserError(`This cluster has no operation ${name}.`);
    return await operation(request);
  }

  const server = await startControlServer({ perform, describe });
  let closing: Promise<void> | undefined;
  // The server goes last, so that whoever asked it for the shutdown gets an answer.
  const close = (): Promise<void> =>
    (closing ??= teardown
      .run()
      .finally(() => server.close())
      .finally(closed.resolve));

  return {
    address: server.address,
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
