import assert from 'node:assert/strict';
import { join, resolve } from 'node:path';
import { UserError } from '@odradek/platform';
import { EmbeddedZooKeeper } from '@odradek/zookeeper-embedded';
import type { Dice } from '../dice.ts';
import { mutateBytes, mutateNumber } from '../mutate.ts';
import { allowing, inSandbox, type SandboxPlatform } from '../sandbox.ts';
import { int32, Wire, withLength } from '../wire.ts';

const DIRECTORY = resolve('/zookeeper');
const REQUESTS_PER_RUN = 80;
const TIMEOUT_MS = 100;
const PATHS = ['/a', '/a', '/a/b', '/a/b', '/c'];
const ODD_PATHS = [
  '/',
  '',
  'a',
  '/a/',
  '//',
  '/a/..',
  '/\0',
  '/__proto__',
  '/zookeeper',
  '/\n',
  `/${'x'.repeat(5000)}`,
];

/** Numbers are written as 32 bits, booleans as 8, and strings after their length. */
type Part = number | boolean | string | Buffer;

function jute(parts: readonly Part[]): Buffer {
  return Buffer.concat(
    parts.map((part) => {
      if (typeof part === 'number') return int32(part);
      if (typeof part === 'boolean') return Buffer.of(Number(part));
      return typeof part === 'string' ? withLength(Buffer.from(part)) : part;
    }),
  );
}

const NEW_SESSION = [0, Buffer.alloc(8), 30_000, Buffer.alloc(8), '\0'.repeat(16)];
const PING = [-2, 11];

function request(dice: Dice): Buffer {
  const path = (): string => dice.pick(dice.chance(0.85) ? PATHS : ODD_PATHS);
  const version = (): number => dice.pick([-1, -1, 0, 1, -2, 2 ** 31 - 1]);
  const write = (): [opCode: number, ...Part[]] =>
    dice.pick<[number, ...Part[]]>([
      [dice.pick([1, 15]), path(), dice.pick(['data', -1]), 1, 31, 'world', 'anyone', dice.below(5)],
      [2, path(), version()],
      [5, path(), dice.pick(['data', '', -1]), version()],
      [13, path(), version()],
    ]);
  const multi = dice.some(4, write).flatMap(([opCode, ...body]) => [opCode, false, -1, ...body]);
  const body = dice.pick([
    write(),
    write(),
    [14, ...multi, -1, true, -1],
    [dice.pick([3, 4, 6, 8, 9, 12, 104]), path(), true],
    [101, 0, dice.below(9), 1, path(), 1, path(), 1, path()],
    [dice.pick([-11, 11, 100, 999])],
  ]);
  return jute([1, ...body]);
}

/** The embedded server answers or hangs up, never stops, and can replay all that it accepted. */
export function fuzzZooKeeper(dice: Dice): Promise<void> {
  return inSandbox(dice, async (platform) => {
    await serve(platform, (server) => converse(dice, platform, server));
    await serve(platform, () => Promise.resolve());
  });
}

/** A damaged journal is refused with a reason, or gives a server that works. */
export function fuzzJournal(dice: Dice): Promise<void> {
  return inSandbox(dice, async (platform) => {
    await serve(platform, (server) => converse(dice, platform, server));
    const path = join(DIRECTORY, 'journal');
    const journal = platform.disk.readFile(path);
    assert(journal);
    for (const mutate of [mutateNumber, mutateBytes, mutateBytes, mutateBytes]) {
      platform.disk.writeFile(path, mutate(dice, journal));
      await allowing(UserError, () => serve(platform, () => Promise.resolve()));
    }
  });
}

async function serve(
  platform: SandboxPlatform,
  use: (server: EmbeddedZooKeeper) => Promise<void>,
): Promise<void> {
  const server = await EmbeddedZooKeeper.start(platform, { directory: DIRECTORY, port: 0 });
  const useAndPing = async (): Promise<undefined> => {
    await use(server);
    const wire = await Wire.open(platform, server.address);
    for (const parts of [NEW_SESSION, PING]) {
      assert(
        Buffer.isBuffer(await wire.exchange(withLength(jute(parts)), TIMEOUT_MS)),
        'The server no longer answers',
      );
    }
  };
  const failure = await Promise.race([server.failure, useAndPing()]);
  if (failure) throw failure;
  await server.close();
}

async function converse(dice: Dice, platform: SandboxPlatform, server: EmbeddedZooKeeper): Promise<void> {
  let wire: Wire | undefined;
  for (let count = 0; count < REQUESTS_PER_RUN; count++) {
    const packet = wire?.isOpen ? request(dice) : jute(NEW_SESSION);
    if (!wire?.isOpen) wire = await Wire.open(platform, server.address);
    const frame = withLength(dice.chance(0.25) ? mutateBytes(dice, packet) : packet);
    if (dice.chance(0.05)) {
      await wire.exchange(mutateBytes(dice, frame), TIMEOUT_MS);
      wire = undefined;
    } else assert.notEqual(await wire.exchange(frame, TIMEOUT_MS), 'silence', 'A whole packet got no answer');
  }
}
