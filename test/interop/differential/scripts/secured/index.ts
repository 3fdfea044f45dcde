export * from './acls.ts';
export * from './authorization.ts';
export * from './consumer-groups.ts';
export * from './oauth.ts';
export * from './sasl.ts';
export * from './scram-credentials.ts';
