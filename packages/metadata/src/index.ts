export * from './acls/acl-table.ts';
export * from './acls/acl.ts';
export * from './cluster-image.ts';
export * from './messages/controller-requests.ts';
export * from './messages/update-metadata.ts';
export * from './metadata-cache.ts';
export * from './model.ts';
export * from './rules.ts';
