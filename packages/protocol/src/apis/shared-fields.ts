import { ACL_PATTERN_TYPE_CODES } from '../acl-codes.ts';
import { int16, int32, int64, int8, optionalString, string, struct, structs } from '../schema/fields.ts';

/** Kafka leaves most empty by default, not null. One that quotes the request could outgrow a string. */
export const errorMessage = string.nullable().clipped(2000);

/** A bit for each operation that the client may perform. The default means that it did not ask. */
export const authorizedOperations = int32.default(-(2 ** 31));

export const partitionErrors = structs({ partitionIndex: int32, errorCode: int16 });

/** Where a client should turn, beside an error that sends it away (KIP-951). */
export const currentLeader = struct({ leaderId: int32.default(-1), leaderEpoch: int32.default(-1) });
export const nodeEndpoints = structs({ nodeId: int32, host: string, port: int32, rack: optionalString });

export const configResource = { resourceType: int8, resourceName: string };

export const alterConfigsResponse = {
  throttleTimeMs: int32,
  responses: structs({ errorCode: int16, errorMessage, ...configResource }),
};

export const transactionalProducer = { transactionalId: string, producerId: int64, producerEpoch: int16 };

export const aclPatternType = int8.since(1).default(ACL_PATTERN_TYPE_CODES.indexOf('Literal'));
export const aclEntry = { principal: string, host: string, operation: int8, permissionType: int8 };

/** Null matches anything. */
export const aclFilter = {
  resourceTypeFilter: int8,
  resourceNameFilter: string.nullable(),
  patternTypeFilter: aclPatternType,
  principalFilter: string.nullable(),
  hostFilter: string.nullable(),
  operation: int8,
  permissionType: int8,
};
