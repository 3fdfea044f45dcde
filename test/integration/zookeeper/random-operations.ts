import { once } from 'node:events';
import library from 'node-zookeeper-client';
import { randomBelow, seededRandom } from '@odradek/platform';
import type { FaultProxy } from '../../support/fault-proxy.ts';

const NAMES = ['a', 'b'];
const USERS = ['first', 'second', undefined];
const CLIENTS = USERS.length;

/** The library's own client, with every watch event that the server sends it. */
async function openClient(port: number, user: string | undefined) {
  const client = library.createClient(`127.0.0.1:${port}`, { sessionTimeout: 60_000 });
  const events: string[] = [];
  const watchers = client.connectionManager.watcherManager;
  const emit = watchers.emit.bind(watchers);
  watchers.emit = (event) => {
    events.push(`${event.type} ${event.path}`);
    emit(event);
  };
  if (user) client.addAuthInfo('digest', Buffer.from(`${user}:password`));
  client.connect();
  await once(client, 'connected');
  return { client, events };
}

async function closeClient({ client }) {
  client.close();
  await once(client, 'disconnected');
}

function call(target, method: string, ...args: unknown[]) {
  return new Promise((resolve) =>
    target[method](...args, (error, ...results) => resolve({ error: error?.name, results })),
  );
}

/** Hides what differs between servers: times, and the values of ids, of which only the order counts. */
function normaliser() {
  const ranks = new Map<string, number>();
  const rank = (key: string) => ranks.get(key) ?? ranks.set(key, ranks.size).get(key);
  return (value: unknown) =>
    JSON.stringify(value, function (key, field) {
      const raw = this[key];
      if (['specification', 'chrootPath', 'ctime', 'mtime'].includes(key)) return undefined;
      if (key.endsWith('zxid')) return `zxid ${rank(`zxid ${raw.toString('hex')}`)}`;
      if (key === 'ephemeralOwner') return `owner ${rank(`owner ${raw.toString('hex')}`)}`;
      if (Buffer.isBuffer(raw)) return raw.toString('hex');
      return Array.isArray(field) && typeof field[0] === 'string' ? field.toSorted() : field;
    });
}

function generator(seed: number) {
  const random = seededRandom(seed);
  const below = (bound: number) => randomBelow(random, bound);
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  const root = `/seed-${seed}`;
  const path = () => [root, ...Array.from({ length: pick([1, 1, 1, 2, 2, 3]) }, () => pick(NAMES))].join('/');
  const anyPath = () => (below(40) === 0 ? pick([`${root}/bad\u0001`, `${root}/😀`, `${root}/é`]) : path());
  const version = () => pick([-1, -1, -1, 0, 1, 2]);
  const data = () => random.bytes(below(4));
  const watcher = () => (below(3) > 0 ? () => undefined : undefined);
  const entry = (scheme: string, id: string) => new library.ACL(1 + below(31), new library.Id(scheme, id));
  const acl = () =>
    pick([
      library.ACL.CREATOR_ALL_ACL,
      [...library.ACL.CREATOR_ALL_ACL, entry('world', 'anyone')],
      [entry('auth', ''), entry('world', 'anyone')],
      [entry('digest', 'no hash')],
      library.ACL.OPEN_ACL_UNSAFE,
    ]);
  // Sequential znodes go under the root, so that they do not make every other znode undeletable.
  const create = () =>
    below(8) === 0
      ? ['create', below(10) ? `${root}/s` : path(), data(), pick([2, 3])]
      : ['create', anyPath(), pick([data(), undefined]), below(4) ? undefined : acl(), pick([0, 0, 1])];
  const setData = () => ['setData', anyPath(), data(), version()];
  const remove = () => ['remove', anyPath(), version()];
  const write = () => pick([create, create, setData, remove, remove])();
  const read = () => [pick(['exists', 'getData', 'getChildren']), below(10) ? anyPath() : root, watcher()];
  const multi = () => [
    'multi',
    ...Array.from({ length: below(4) }, () => (below(5) ? write() : ['check', path(), version()])),
  ];
  const step = () => {
    const roll = below(100);
    if (roll < 2) return ['close'];
    if (roll < 4) return ['outage', write(), write(), write()];
    if (roll < 8) return ['getACL', path()];
    if (roll < 14) return ['setACL', path(), acl(), version()];
    return pick([write, write, read, read, multi])();
  };
  return { root, step, client: () => below(CLIENTS) };
}

function commit(client, operations) {
  const transaction = client.transaction();
  for (const [method, ...args] of operations) {
    transaction[method](...args);
    if (method !== 'create') transaction.ops.at(-1).version = args.at(-1);
  }
  return call(transaction, 'commit');
}

/**
 * Runs the seed's operations, and returns a line for each with its result and the events that it caused.
 * Client 0 goes through the proxy, and suffers the outages.
 */
export async function runRandomOperations(proxy: FaultProxy, seed: number, steps: number): Promise<string[]> {
  const next = generator(seed);
  const normalise = normaliser();
  const open = (index: number) => openClient(index === 0 ? proxy.port : proxy.targetPort, USERS[index]);
  const sessions = await Promise.all(Array.from({ length: CLIENTS }, (_, index) => open(index)));

  async function outage(writes) {
    const { client } = sessions[0];
    // Held back, not refused: the library would restore its watches once for each attempt.
    const redial = new Promise((resolve) => (client.connectionManager.findNextServer = resolve));
    proxy.cut();
    const dial = await redial;
    const results = [];
    for (const [method, ...args] of writes) results.push(await call(sessions[1].client, method, ...args));
    dial({ host: '127.0.0.1', port: proxy.port });
    await once(client, 'connected');
    return results;
  }

  async function perform(index: number, [method, ...args]) {
    if (method === 'multi') return commit(sessions[index].client, args);
    if (method === 'outage') return outage(args);
    if (method !== 'close') return call(sessions[index].client, method, ...args);
    await closeClient(sessions[index]);
    sessions[index] = await open(index);
    return 'closed';
  }

  const lines: string[] = [];
  try {
    await call(sessions[0].client, 'create', next.root);
    for (let count = 0; count < steps; count++) {
      const [index, step] = [next.client(), next.step()];
      const result = await perform(index, step);
      // Events arrive before the answer to any later request.
      await Promise.all(sessions.map(({ client }) => call(client, 'exists', next.root)));
      // The order in which a session's ephemeral znodes go is left open.
      const events = sessions.map(({ events }) =>
        (step[0] === 'close' ? events.splice(0).sort() : events.splice(0)).join(),
      );
      lines.push(`${index}: ${JSON.stringify(step)} => ${normalise(result)} events ${events.join(' | ')}`);
    }
  } finally {
    await Promise.all(sessions.map(closeClient));
  }
  return lines;
}
