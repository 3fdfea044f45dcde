import { ancestorsOf, type Operation, type ZooKeeperClient } from '@odradek/zookeeper';

/**
 * The controller writes what its image says, whatever somebody has created or deleted by hand: one such znode must
 * not hold up the rest of its multi. This returns writes of the same effect for the znodes that are there now.
 */
export async function fitToZnodes(
  zookeeper: ZooKeeperClient,
  writes: readonly Operation[],
  parentData: (path: string) => string,
): Promise<Operation[]> {
  const paths = [...new Set(writes.flatMap(({ path }) => [...ancestorsOf(path), path]))];
  const stats = await Promise.all(paths.map((path) => zookeeper.exists(path)));
  const present = new Set(paths.filter((_path, index) => stats[index]));

  return writes.flatMap((write): Operation[] => {
    if (write.type === 'check') return [write];
    if (write.type === 'remove') return present.delete(write.path) ? [write] : [];
    const { path, data } = write;
    if (present.has(path)) return data === undefined ? [] : [{ type: 'setData', path, data }];
    const parents = ancestorsOf(path).filter((parent) => !present.has(parent));
    for (const created of [...parents, path]) present.add(created);
    return [
      ...parents.map((parent) => ({ type: 'create', path: parent, data: parentData(parent) }) as const),
      { type: 'create', path, data },
    ];
  });
}
