// With no authorizer, a client may do all that applies to a resource.
const AclOperation = {
  READ: 3,
  WRITE: 4,
  CREATE: 5,
  DELETE: 6,
  ALTER: 7,
  DESCRIBE: 8,
  CLUSTER_ACTION: 9,
  DESCRIBE_CONFIGS: 10,
  ALTER_CONFIGS: 11,
  IDEMPOTENT_WRITE: 12,
};

const bitsOf = (...operations: (keyof typeof AclOperation)[]): number =>
  operations.reduce((bits, operation) => bits | (1 << AclOperation[operation]), 0);

const COMMON_OPERATIONS = bitsOf('CREATE', 'ALTER', 'DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS');
export const TOPIC_OPERATIONS = COMMON_OPERATIONS | bitsOf('READ', 'WRITE', 'DELETE');
export const CLUSTER_OPERATIONS = COMMON_OPERATIONS | bitsOf('CLUSTER_ACTION', 'IDEMPOTENT_WRITE');
