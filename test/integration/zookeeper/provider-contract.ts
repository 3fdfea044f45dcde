import { expect, test } from 'vitest';
import { startZooKeeper } from '../../../packages/cluster/src/zookeeper/index.ts';
import { eventually } from '../../support/eventually.ts';
import { connect, isListening, ownZooKeeper, portOf, startOwner, temporaryDirectory } from './support.ts';

/** What every kind that Odradek starts must do. */
export function testProviderContract(kind: string): void {
  test('restarts on the same port, and keeps its data for a later `auto`', async (context) => {
    const directory = `${temporaryDirectory(context)}/with space`;
    const first = await ownZooKeeper(context, kind, directory);
    const client = await connect(context, first.connectString);
    await client.create('/kept', 'data');
    await first.kill();
    expect(await isListening(portOf(first))).toBe(false);
    await Promise.all([first.start(), first.start()]);
    expect(await client.exists('/kept')).toBeDefined();
    await client.close();
    await first.close();

    const second = await ownZooKeeper(context, 'auto', directory);
    expect(second.kind).toBe(kind);
    const later = await connect(context, second.connectString);
    expect((await later.getData('/kept'))?.data.toString()).toBe('data');
  });

  test('ends when its owner is killed', async (context) => {
    const owner = await startOwner(context, kind, temporaryDirectory(context));
    expect(await isListening(owner.port)).toBe(true);
    owner.kill();
    await eventually(async () => expect(await isListening(owner.port)).toBe(false));
  });

  test('says that its port is taken', async (context) => {
    const port = portOf(await ownZooKeeper(context, 'embedded'));
    await expect(startZooKeeper({ kind, dataDirectory: temporaryDirectory(context), port })).rejects.toThrow(
      `The ${kind} ZooKeeper did not start: port ${port} is in use`,
    );
  });
}
