import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, type TestContext } from 'vitest';
import { nodeClock, nodeRandom, silentLogger } from '@odradek/platform';
import { createNodeZooKeeperConnector, ZooKeeperClient } from '@odradek/zookeeper';
import { startZooKeeper, type ZooKeeperProvider } from '../../../packages/cluster/src/zookeeper/index.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';

const makeDirectory = () => mkdtempSync(join(tmpdir(), 'odradek-zookeeper-'));
const removeDirectory = (path: string) => rmSync(path, { recursive: true, force: true, maxRetries: 5 });

export function temporaryDirectory({ onTestFinished }: TestContext): string {
  const directory = makeDirectory();
  onTestFinished(() => removeDirectory(directory));
  return directory;
}

/** One server for all the tests of a suite. */
export function sharedZooKeeper(kind: string): () => ZooKeeperProvider {
  let dataDirectory: string;
  let provider: ZooKeeperProvider;
  beforeAll(async () => {
    dataDirectory = makeDirectory();
    provider = await startZooKeeper({ kind, dataDirectory });
  });
  afterAll(async () => {
    await provider?.close();
    removeDirectory(dataDirectory);
  });
  return () => provider;
}

export async function ownZooKeeper(
  context: TestContext,
  kind: string,
  dataDirectory = temporaryDirectory(context),
) {
  const provider = await startZooKeeper({ kind, dataDirectory });
  context.onTestFinished(() => provider.close());
  return provider;
}

export const portOf = ({ connectString }: ZooKeeperProvider) => Number(connectString.split(':')[1]);

export async function proxyTo(context: TestContext, provider: ZooKeeperProvider, host?: string) {
  const proxy = await FaultProxy.start(portOf(provider), host);
  context.onTestFinished(() => proxy.close());
  return proxy;
}

export async function connect(
  context: TestContext,
  connectString: string,
  {
    sessionTimeoutMs = 60_000,
    connectionTimeoutMs = 60_000,
    connector = createNodeZooKeeperConnector(),
    ...security
  } = {},
) {
  const platform = { clock: nodeClock, random: nodeRandom, logger: silentLogger };
  const client = await ZooKeeperClient.connect(platform, connector, {
    connectString,
    sessionTimeoutMs,
    connectionTimeoutMs,
    ...security,
  });
  context.onTestFinished(() => client.close());
  return client;
}

export const expiryOf = (client: ZooKeeperClient) =>
  new Promise<void>((resolve) => client.onExpired(resolve));

/** Starts ZooKeeper from another process, which the test can kill. */
export async function startOwner(context: TestContext, kind: string, dataDirectory: string, port = 0) {
  const script = fileURLToPath(new URL('owner-process.ts', import.meta.url));
  const child = fork(script, [JSON.stringify({ kind, dataDirectory, port })], {
    execArgv: ['--import', 'tsx'],
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  context.onTestFinished(async () => {
    kill();
    await exited;
  });
  const [provider] = await Promise.race([
    once(child, 'message'),
    exited.then(() => assert.fail('The owner ended')),
  ]);
  return { port: portOf(provider), kill, exited };
}

export function isListening(port: number): Promise<boolean> {
  const socket = net.connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
