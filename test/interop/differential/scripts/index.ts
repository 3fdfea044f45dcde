export * from './cluster.ts';
export * from './configs.ts';
export * from './fetch.ts';
export * from './groups.ts';
export * from './produce.ts';
export * from './replicas.ts';
export * from './topics.ts';
