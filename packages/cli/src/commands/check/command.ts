import { checkFlags } from './flags.ts';

export const checkCommand = checkFlags.action(async (program, args, flags) =>
  (await import('./run.ts')).run([program, ...args], flags),
);
