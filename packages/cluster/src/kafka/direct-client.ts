import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import {
  type ClientPlatform,
  isTransient,
  KafkaClient,
  type KafkaClientOptions,
  ProduceError,
} from '@odradek/client';
import {
  type Address,
  type Clock,
  formatAddress,
  messageOf,
  NetworkError,
  nodeRandom,
  type Socket,
  type SocketHandlers,
  toError,
  UserError,
} from '@odradek/platform';
import { KafkaError } from '@odradek/protocol';
import type { LocalBroker } from '../brokers/local-broker.ts';
import { ClusterTimeoutError } from '../failure.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { Turns } from '../waiting.ts';

const LENGTH_BYTES = 4;
/** A wait of no time still takes one look. */
const MIN_REQUEST_TIMEOUT_MS = 5000;
/** Stands for whichever broker knows most: one that is cut off may give stale answers for ever. */
const BOOTSTRAP_SERVER = 'cluster:9092';

/** The global timers may be a test framework's fakes. */
const clock: Clock = {
  nowMs: () => Math.floor(performance.timeOrigin + performance.now()),
  monotonicMs: () => performance.now(),
  schedule(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return { cancel: () => clearTimeout(timer) };
  },
  defer: (callback) => void setImmediate(callback),
};

/** Carries each request to a broker's process over IPC. A `write` is one whole request. */
function openSocket(remoteAddress: Address, find: () => LocalBroker | Promise<LocalBroker>): Socket {
  const responses = new Turns();
  let handlers: SocketHandlers | undefined;
  async function serve(frame: Buffer): Promise<Buffer> {
    const server = await find();
    return Buffer.from(await server.running().call('serve', frame.toString('base64')), 'base64');
  }
  const ignore = (): void => undefined;
  const close = (): void => (handlers = undefined);
  return {
    remoteAddress,
    start: (given) => (handlers = given),
    write(parts) {
      const served = Promise.allSettled([serve(Buffer.concat(parts).subarray(LENGTH_BYTES))]);
      void responses.run(async () => {
        const [outcome] = await served;
        if (outcome.status === 'fulfilled') handlers?.onData(outcome.value);
        else handlers?.onClose(toError(outcome.reason));
      });
      return true;
    },
    pause: ignore,
    resume: ignore,
    close,
    destroy: close,
  };
}

function directPlatform(cluster: LocalCluster): ClientPlatform {
  const connect = (address: Address): Promise<Socket> => {
    cluster.requireOpen();
    const isAny = formatAddress(address) === BOOTSTRAP_SERVER;
    const broker = cluster.brokers.find((each) =>
      isAny ? each.state === 'running' : each.describe().address === formatAddress(address),
    );
    if (broker?.state === 'running')
      return Promise.resolve(openSocket(address, () => (isAny ? cluster.watcher.bestInformed() : broker)));
    const reason = broker ? `broker ${broker.id} is ${broker.state}` : 'none is running';
    return Promise.reject(new NetworkError('ECONNREFUSED', reason));
  };
  return { clock, random: nodeRandom, network: { tcp: { connect } } };
}

export interface Errand extends Pick<KafkaClientOptions, 'isolationLevel'> {
  /** Completes "Waited 5000 ms for". */
  readonly what: string;
  readonly timeoutMs?: number | undefined;
}

/**
 * Lends `work` a client whose requests pass no listener. So they need no login or permission, no fault that is
 * meant for the application strikes them, and the trace does not show them.
 */
export async function withDirectClient<T>(
  cluster: LocalCluster,
  { what, timeoutMs = cluster.timeoutMs, isolationLevel }: Errand,
  work: (client: KafkaClient, timeoutMs: number) => Promise<T>,
): Promise<T> {
  const client = new KafkaClient(directPlatform(cluster), {
    bootstrapServers: [BOOTSTRAP_SERVER],
    isolationLevel,
    retryTimeoutMs: timeoutMs,
    requestTimeoutMs: Math.max(timeoutMs, MIN_REQUEST_TIMEOUT_MS),
  });
  try {
    return await work(client, timeoutMs);
  } catch (error) {
    const cause = error instanceof ProduceError ? error.cause : error;
    if (isTransient(cause))
      throw new ClusterTimeoutError(`Waited ${timeoutMs} ms for ${what}: ${messageOf(cause)}.`);
    throw cause instanceof KafkaError ? new UserError(cause.message, { cause }) : error;
  } finally {
    client.close();
  }
}
