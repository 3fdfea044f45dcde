import { ZnodePath, ZooKeeperError } from '@odradek/zookeeper';
import { expect, it } from 'vitest';
import { ControllerMovedError, writeFenced } from './fenced-write.ts';

/** The multi passes the fence and meets another version. By the next read, somebody else's id is stored. */
function writeOvertaken(epochZnodeVersion: number) {
  const conflict = Object.assign(Object.create(ZooKeeperError.prototype), {
    code: 'BAD_VERSION',
    operationIndex: 1,
  });
  const zookeeper = {
    multi: () => Promise.reject(conflict),
    getData: async (path) => ({
      data: Buffer.from('another write'),
      stat: { version: path === ZnodePath.controllerEpoch ? epochZnodeVersion : 9 },
    }),
  };
  return writeFenced(zookeeper, { epochZnodeVersion: 3 }, 8, 'ours', [], () => '', []).catch(
    (error) => error,
  );
}

it("tells a successor's write from one made by hand", async () => {
  expect(await writeOvertaken(4)).toBeInstanceOf(ControllerMovedError);
  expect((await writeOvertaken(3)).code).toBe('BAD_VERSION');
});
