import type { Address } from '@odradek/platform';
import { defineMethod } from '@odradek/rpc';
import type { ZooKeeperPlan } from './node-plan.ts';

/** Answers with the address that was bound. */
export const StartZooKeeper = defineMethod<ZooKeeperPlan, Address>('StartZooKeeper');
