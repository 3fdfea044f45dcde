import { type Disk, type ThreadPlatform, withTimeout } from '@odradek/platform';
import { DirectoryNode, SimulatedDisk, World } from '@odradek/simulator';
import type { Dice } from './dice.ts';

export const HOST = '127.0.0.1';
const MAX_SIMULATED_MS = 600_000;

export type SandboxPlatform = ThreadPlatform & { readonly disk: Disk };

/** Runs `script` with a simulated clock, network and disk. Rejects if anything throws, or waits for ever. */
export function inSandbox(dice: Dice, script: (platform: SandboxPlatform) => Promise<void>): Promise<void> {
  const world = new World(dice.seed);
  const { platform } = world.spawn(HOST, 'main');
  const disk = new SimulatedDisk(new DirectoryNode(), {
    ...platform,
    maxLatencyMs: () => 1,
    beforeAccess: () => undefined,
  });
  return world.scheduler.run(
    withTimeout(platform.clock, MAX_SIMULATED_MS, 'The run', script({ ...platform, disk })),
  );
}

/** Undefined if `work` fails in the documented way. */
export async function allowing<T>(
  documented: abstract new (...parameters: never[]) => Error,
  work: () => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof documented) return undefined;
    throw error;
  }
}
