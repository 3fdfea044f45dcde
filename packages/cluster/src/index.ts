export * from './library.ts';

// For the CLI.
export { createClusterHandle } from './handles.ts';
export { OWN_PROCESS_GROUP } from './host/child.ts';
export { startBackend, type LocalBackend } from './local-backend.ts';
export { ClusterUnreachableError, connectBackend, type RemoteBackend } from './remote/remote-backend.ts';
