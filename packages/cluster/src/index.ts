export * from './library.ts';

// For the CLI, which is not bound to what users are promised.
export type { BrokerDescription } from './brokers/local-broker.ts';
export { formatFinding } from './check/report.ts';
export {
  ClusterTimeoutError,
  FAILURE_KINDS,
  fromFailure,
  InvalidInputError,
  toFailure,
  type Failure,
} from './failure.ts';
export { formatRequest } from './format-request.ts';
export { createClusterHandle } from './handles.ts';
export { type Application, CannotRunError, exitCodeOfSignal, startApplication } from './host/application.ts';
export { spawnEntryPoint } from './host/child.ts';
export { listLogFiles } from './host/data-directory.ts';
export { startBackend, type LocalBackend } from './local-backend.ts';
export { formatLogLine } from './log-format.ts';
export {
  type Backend,
  type Call,
  checkCall,
  type InputOf,
  type OperationName,
  OPERATIONS,
  type OutputOf,
} from './operations/index.ts';
export { IN_SCOPE } from './operations/scopes.ts';
export { checkClusterOptions } from './options.ts';
export { openApiDocument } from './remote/openapi.ts';
export { ClusterUnreachableError, connectBackend } from './remote/remote-backend.ts';
export { createAuthority, issueCertificate, type CertifiedKey } from './security/certificates.ts';
export { isRoutine } from './trace/routine.ts';
export { javaLines, javaSettings, librdkafkaLines, librdkafkaSettings } from './security/client-settings.ts';
