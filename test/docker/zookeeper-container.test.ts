import { afterAll, expect, test } from 'vitest';
import { testProviderContract } from '../integration/zookeeper/provider-contract.ts';
import { ownZooKeeper } from '../integration/zookeeper/support.ts';
import { eventually } from '../support/eventually.ts';
import { docker } from './compose.ts';

const containers = async () => {
  const format = '{{.Label "odradek.zookeeper"}} {{.Ports}}';
  const lines = await docker('ps', '--all', '--filter', 'label=odradek.zookeeper', '--format', format);
  return lines.split('\n').filter((line) => line.includes('odradek-zookeeper-'));
};

afterAll(() => eventually(async () => expect(await containers()).toEqual([])));

testProviderContract('docker');

test('is what `auto` takes first, and is published on loopback only', async (context) => {
  const { kind, connectString } = await ownZooKeeper(context, 'auto');
  expect(kind).toBe('docker');
  await eventually(async () =>
    expect((await containers()).join().match(/[^\s,]+(?=->)/g)).toEqual([connectString]),
  );
});
