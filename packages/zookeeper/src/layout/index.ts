export * from './access.ts';
export * from './acl-znodes.ts';
export * from './admin-znodes.ts';
export * from './broker-znodes.ts';
export * from './cluster-znodes.ts';
export * from './entity-znodes.ts';
export * from './paths.ts';
export * from './topic-znodes.ts';
