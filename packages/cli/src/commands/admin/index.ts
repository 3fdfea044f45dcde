import type { Command } from 'commander';
import { defineAcls } from './acls/command.ts';
import { defineConfigs } from './configs/command.ts';
import { defineConsume } from './consume/command.ts';
import { defineElect } from './elect/command.ts';
import { defineGroups } from './groups/command.ts';
import { defineLogDirs } from './log-dirs/command.ts';
import { defineMetadata } from './metadata/command.ts';
import { defineProduce } from './produce/command.ts';
import { defineReassign } from './reassign/command.ts';
import { defineRepair } from './repair/command.ts';
import { defineTopics } from './topics/command.ts';
import { defineTransactions } from './transactions/command.ts';
import { defineUsers } from './users/command.ts';
import { defineZk } from './zk/command.ts';

/** The commands that work against any cluster. Each `command.ts` declares flags only, and loads its `run.ts` on use. */
export function registerAdminCommands(program: Command): void {
  const definitions = [
    defineTopics,
    defineConfigs,
    defineProduce,
    defineConsume,
    defineGroups,
    defineTransactions,
    defineAcls,
    defineUsers,
    defineReassign,
    defineElect,
    defineRepair,
    defineLogDirs,
    defineMetadata,
    defineZk,
  ];
  for (const define of definitions) define(program);
}
