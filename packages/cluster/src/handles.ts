import { resolve } from 'node:path';
import type { Broker, Cluster, LinkEnd, LinkOptions, ReportOptions, Scope } from './api.ts';
import { idOf, spreadable } from './arguments.ts';
import type { BrokerDescription } from './brokers/local-broker.ts';
import { noSuchBroker } from './failure.ts';
import { createKafkaMethods } from './kafka-handle.ts';
import { clientSettingsOf } from './operations/client-settings.ts';
import type { Backend, Call, InputOf, OperationName } from './operations/index.ts';
import { withPrefix } from './operations/scopes.ts';
import { createRequestControls } from './request-handles.ts';
import { refuse } from './schema.ts';

// Handles turn arguments into an operation's input, and hold no state. Their methods are async, so that a
// mistake rejects.

function toLink(from: LinkEnd, to: LinkEnd, options: LinkOptions | undefined): InputOf<'cut'> {
  return { ...spreadable(options), from: idOf(from), to: idOf(to) };
}

function createBrokerHandle(backend: Backend, broker: number): Broker {
  const { call } = backend;
  const describe = (): BrokerDescription => {
    const { brokers } = backend.describe();
    const description = brokers.find(({ id }) => id === broker);
    if (!description) throw noSuchBroker(broker, brokers.length);
    return description;
  };
  const { logDirectories, logFile } = describe();
  const act = (name: keyof Broker & OperationName) => async () => {
    await call(name, { broker });
  };
  return {
    id: broker,
    logDirectories,
    logFile,
    get state() {
      return describe().state;
    },
    get pid() {
      return describe().pid;
    },
    get address() {
      return describe().address;
    },
    get externalAddress() {
      return describe().externalAddress;
    },
    get httpAddress() {
      return describe().httpAddress;
    },
    kill: act('kill'),
    stop: act('stop'),
    start: act('start'),
    pause: act('pause'),
    hang: act('hang'),
    resume: act('resume'),
    crashFetcherThread: act('crashFetcherThread'),
    async failLogDirectory(fault) {
      await call('failLogDirectory', { ...spreadable(fault), broker });
    },
    repairLogDirectories: act('repairLogDirectories'),
    corruptLog: async (corruption) => call('corruptLog', { ...spreadable(corruption), broker }),
  };
}

function createFaultMethods({ call }: Backend): Pick<Cluster, 'cut' | 'addLatency' | 'heal'> {
  return {
    async cut(from, to, options) {
      await call('cut', toLink(from, to, options));
    },
    async addLatency(from, to, latencyMs, options) {
      await call('addLatency', { ...toLink(from, to, options), latencyMs });
    },
    async heal(from?: LinkEnd, to?: LinkEnd, options?: LinkOptions) {
      await call('heal', { ...spreadable(options), from: idOf(from), to: idOf(to) });
    },
  };
}

async function report(call: Call, options: ReportOptions = {}): Promise<string> {
  const { directory } = spreadable(options);
  const input =
    directory && typeof directory === 'string' ? { ...options, directory: resolve(directory) } : options;
  return (await call('report', input)).text;
}

async function createScopeHandle(backend: Backend, cluster: Cluster): Promise<Scope> {
  const { prefix, address } = await backend.call('scope', {});
  const call: Call = (name, input) => backend.call(name, input, address.slice(backend.address.length + 1));
  const close = async (): Promise<void> => {
    await backend.call('closeScope', { prefix });
  };
  return {
    ...createRequestControls(call),
    ...createKafkaMethods(call, (id) => cluster.broker(id)),
    prefix,
    address,
    get bootstrapServers() {
      return cluster.bootstrapServers;
    },
    name: (name) =>
      typeof name === 'string' ? withPrefix(prefix, name) : refuse('A name', 'a string', name),
    clientSettings: (choice) => cluster.clientSettings(choice),
    report: (options) => report(call, options),
    close,
    [Symbol.asyncDispose]: close,
  };
}

export function createClusterHandle(backend: Backend): Cluster {
  const { call, address } = backend;
  const { zookeeper, dataDirectory, security = { protocol: 'PLAINTEXT' } } = backend.describe();
  // One handle for each broker, so that handles can be compared.
  const handles = new Map<number, Broker>();
  const broker = (id: number): Broker => {
    if (typeof id !== 'number') refuse("A broker's id", 'a number', id);
    const handle = handles.get(id) ?? createBrokerHandle(backend, id);
    handles.set(id, handle);
    return handle;
  };
  const perform = async (name: 'killZooKeeper' | 'startZooKeeper' | 'reset'): Promise<void> => {
    await call(name, {});
  };
  const cluster: Cluster = {
    ...createFaultMethods(backend),
    ...createRequestControls(call),
    ...createKafkaMethods(call, broker),
    address,
    dataDirectory,
    security,
    clientSettings: (choice = {}) => clientSettingsOf(backend.describe(), choice),
    zookeeper: { ...zookeeper, kill: () => perform('killZooKeeper'), start: () => perform('startZooKeeper') },
    get bootstrapServers() {
      return [...backend.describe().bootstrapServers];
    },
    get brokers() {
      return backend.describe().brokers.map(({ id }) => broker(id));
    },
    broker,
    controller: async (options = {}) => broker((await call('controller', options)).id),
    async waitUntilHealthy(options = {}) {
      await call('waitUntilHealthy', options);
    },
    addBroker: async (options = {}) => broker((await call('addBroker', options)).id),
    scope: () => createScopeHandle(backend, cluster),
    report: (options) => report(call, options),
    reset: () => perform('reset'),
    close: () => backend.close(),
    [Symbol.asyncDispose]: () => backend.close(),
  };
  return cluster;
}
