import { UserError } from '@odradek/platform';
import type {
  Broker,
  ClientChoice,
  ClientSettings,
  Cluster,
  LinkEnd,
  LinkOptions,
  LogCorruption,
  WaitOptions,
} from './api.ts';
import type { BrokerDescription } from './brokers/local-broker.ts';
import {
  brokerIdOf,
  checkBoolean,
  checkChoice,
  checkFields,
  checkInteger,
  checkText,
  refuse,
} from './checks.ts';
import { noSuchBroker } from './failure.ts';
import type { End, LinkSelection } from './faults/fault-plan.ts';
import { resolveInjectedError } from './faults/injected-error.ts';
import type { Backend, LifecycleAction } from './operations.ts';
import { checkBrokerOptions } from './options.ts';
import { javaSettings, kafkajsSettings, librdkafkaSettings, MECHANISMS } from './security/client-settings.ts';
import { readPasswords } from './security/passwords.ts';

// Handles check their arguments and hold no state. Their methods are async, so that a mistake rejects.

function toEnd(end: LinkEnd | undefined): End {
  if (end === 'brokers' || end === 'zookeeper' || end === 'clients') return end;
  return (
    brokerIdOf(end) ?? refuse('A link end', 'a broker, its id, or one of brokers, zookeeper, clients', end)
  );
}

function toLink(
  from: LinkEnd | undefined,
  to: LinkEnd | undefined,
  options: LinkOptions = {},
): LinkSelection {
  checkFields('options', options, { oneWay: checkBoolean });
  return { from: toEnd(from), to: toEnd(to), ...options };
}

function toWait(options: WaitOptions = {}): WaitOptions {
  checkFields('options', options, { timeoutMs: (name, value) => checkInteger(name, value, 0) });
  return options;
}

function toCorruption(corruption: LogCorruption): LogCorruption {
  checkFields('corruption', corruption, {
    topic: checkText,
    partition: (name, value) => checkInteger(name, value, 0),
    offset: (name, value) => checkInteger(name, value, 0, Number.MAX_SAFE_INTEGER),
    harm: (name, value) => checkChoice(name, value, ['flip-bit', 'cut-segment', 'delete-segment']),
  });
  // These two may not be left out.
  checkText('corruption.topic', corruption.topic);
  checkInteger('corruption.partition', corruption.partition, 0);
  return corruption;
}

function createBrokerHandle(backend: Backend, brokerId: number): Broker {
  const { call } = backend;
  const describe = (): BrokerDescription => {
    const { brokers } = backend.describe();
    const description = brokers.find(({ id }) => id === brokerId);
    if (!description) throw noSuchBroker(brokerId, brokers.length);
    return description;
  };
  const lifecycle = (action: LifecycleAction) => () => call('lifecycle', { brokerId, action });
  const { logDirectories, logFile } = describe();
  return {
    id: brokerId,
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
    kill: lifecycle('kill'),
    stop: lifecycle('stop'),
    start: lifecycle('start'),
    pause: lifecycle('pause'),
    hang: lifecycle('hang'),
    resume: lifecycle('resume'),
    crashFetcherThread: () => call('crashFetcherThread', { brokerId }),
    async failLogDirectory(fault = {}) {
      checkFields('fault', fault, {
        directory: checkText,
        mode: (name, value) => checkChoice(name, value, ['broken', 'full']),
      });
      await call('failLogDirectory', { ...fault, brokerId });
    },
    repairLogDirectories: () => call('repairLogDirectories', { brokerId }),
    corruptLog: async (corruption) => call('corruptLog', { ...toCorruption(corruption), brokerId }),
  };
}

function createFaultMethods({ call }: Backend): Pick<Cluster, 'cut' | 'addLatency' | 'heal' | 'injectError'> {
  return {
    cut: async (from, to, options) =>
      call('changeLink', { link: toLink(from, to, options), change: { isCut: true } }),
    async addLatency(from, to, latencyMs, options) {
      checkInteger('latencyMs', latencyMs, 0);
      await call('changeLink', { link: toLink(from, to, options), change: { latencyMs } });
    },
    async heal(from?: LinkEnd, to?: LinkEnd, options?: LinkOptions) {
      if (from === undefined) return call('healLinks', {});
      if (to === undefined) throw new UserError('heal takes both ends of a link, or neither.');
      return call('changeLink', { link: toLink(from, to, options) });
    },
    injectError: async (injection) => call('injectError', await resolveInjectedError(injection)),
  };
}

function clientSettingsOf(cluster: Cluster, choice: ClientChoice): ClientSettings {
  const { security, bootstrapServers, dataDirectory } = cluster;
  const { users = [] } = security;
  if (users.length === 0 && (choice.user ?? choice.mechanism) !== undefined) {
    throw new UserError('This cluster has no users: start it with the sasl option.');
  }
  checkFields('choice', choice, {
    user: (name, value) => checkChoice(name, value, users),
    mechanism: (name, value) => checkChoice(name, value, MECHANISMS),
  });
  const { user = users[0], mechanism = security.mechanism } = choice;
  const login = mechanism && readPasswords(dataDirectory)?.users.find(({ username }) => username === user);
  if (mechanism && !login) throw new UserError('The cluster is closed, and its passwords are gone.');
  const access = { ...security, bootstrapServers, login: login && { ...login, mechanism } };
  return {
    java: javaSettings(access),
    librdkafka: librdkafkaSettings(access),
    kafkajs: kafkajsSettings(access),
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
  const cluster: Cluster = {
    ...createFaultMethods(backend),
    address,
    dataDirectory,
    security,
    clientSettings: (choice = {}) => clientSettingsOf(cluster, choice),
    zookeeper: {
      ...zookeeper,
      kill: () => call('zookeeper', { action: 'kill' }),
      start: () => call('zookeeper', { action: 'start' }),
    },
    get bootstrapServers() {
      // A broker that has never started has no address.
      return backend.describe().brokers.flatMap((description) => description.address || []);
    },
    get brokers() {
      return backend.describe().brokers.map(({ id }) => broker(id));
    },
    broker,
    controller: async (options) => broker(await call('controller', toWait(options))),
    async leader(topic, partition, options) {
      checkText('topic', topic);
      checkInteger('partition', partition, 0);
      return broker(await call('leader', { topic, partition, ...toWait(options) }));
    },
    waitUntilHealthy: async (options) => call('waitUntilHealthy', toWait(options)),
    async addBroker(options = {}) {
      checkBrokerOptions('options', options);
      return broker(await call('addBroker', options));
    },
    reset: () => call('reset', {}),
    close: () => backend.close(),
    [Symbol.asyncDispose]: () => backend.close(),
  };
  return cluster;
}
