import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { startZooKeeper } from '../../../packages/cluster/src/zookeeper/index.ts';
import { lacks } from '../../support/requirements.ts';
import { testProviderContract } from './provider-contract.ts';
import { ownZooKeeper, temporaryDirectory } from './support.ts';

afterEach(() => void vi.unstubAllEnvs());

describe('embedded', () => testProviderContract('embedded'));

describe.skipIf(lacks('zookeeper'))('local', () => {
  testProviderContract('local');

  test('is what `auto` takes when no Docker answers', async (context) => {
    vi.stubEnv('DOCKER_HOST', `unix://${temporaryDirectory(context)}/none.sock`);
    expect(await ownZooKeeper(context, 'auto')).toMatchObject({
      kind: 'local',
      passedOver: ['no Docker engine answers'],
    });
  });

  test('is passed over by `auto` when it does not start', async (context) => {
    const home = temporaryDirectory(context);
    mkdirSync(join(home, 'lib'));
    writeFileSync(join(home, 'lib', 'zookeeper-3.9.3.jar'), '');
    vi.stubEnv('DOCKER_HOST', `unix://${home}/none.sock`).stubEnv('ZOOKEEPER_HOME', home);
    const { kind, passedOver } = await ownZooKeeper(context, 'auto');
    expect(kind).toBe('embedded');
    expect(passedOver[1]).toMatch(/Java ended with 1: see .*zookeeper\.log/);
  });
});

test('`auto` falls back to embedded, and says why', async (context) => {
  const empty = temporaryDirectory(context);
  vi.stubEnv('DOCKER_HOST', `unix://${empty}/none.sock`).stubEnv('ZOOKEEPER_HOME', empty);
  expect(await ownZooKeeper(context, 'auto')).toMatchObject({
    kind: 'embedded',
    passedOver: ['no Docker engine answers', `ZOOKEEPER_HOME (${empty}) holds no ZooKeeper jar`],
  });
  await expect(ownZooKeeper(context, 'docker')).rejects.toThrow('no Docker engine answers');
});

test('a data directory refuses another kind, and a second server', async (context) => {
  const dataDirectory = temporaryDirectory(context);
  await ownZooKeeper(context, 'embedded', dataDirectory);
  await expect(startZooKeeper({ kind: 'local', dataDirectory })).rejects.toThrow(
    'Choose the embedded ZooKeeper',
  );
  await expect(startZooKeeper({ kind: 'embedded', dataDirectory })).rejects.toThrow(
    'another ZooKeeper is using',
  );
});

test('an external ZooKeeper is remembered, and left alone', async (context) => {
  const connectString = `${(await ownZooKeeper(context, 'embedded')).connectString}/kafka`;
  const directory = temporaryDirectory(context);
  const external = await ownZooKeeper(context, connectString, directory);
  await expect(external.kill()).rejects.toThrow('cannot control it');
  await external.close();
  expect(await ownZooKeeper(context, 'auto', directory)).toMatchObject({ kind: 'external', connectString });
});

test('refuses an unknown kind, and a record that is newer or damaged', async (context) => {
  const dataDirectory = temporaryDirectory(context);
  await expect(startZooKeeper({ kind: 'embeded', dataDirectory })).rejects.toThrow('not a kind of ZooKeeper');
  for (const [text, message] of [
    ['{"version":2}', 'has format 2'],
    ['{"ver', 'is damaged'],
  ]) {
    writeFileSync(join(dataDirectory, 'zookeeper.json'), text);
    await expect(startZooKeeper({ kind: 'auto', dataDirectory })).rejects.toThrow(message);
  }
});
