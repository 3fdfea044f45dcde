import assert from 'node:assert/strict';
import { SERVER_ERROR_CODES, ZooKeeperError } from '@odradek/zookeeper';
import { isOpenAcl, resolveAcl } from '../store/access-control.ts';
import type { TreeOperation, TreeResult } from '../store/data-tree.ts';
import { OpCode } from './op-codes.ts';
import { type RequestContext, wireCodeOf } from './request-context.ts';

const EPHEMERAL = 1;
const SEQUENTIAL = 2;

function readOperation(opCode: number, context: RequestContext): TreeOperation {
  const { request, identities } = context;
  switch (opCode) {
    case OpCode.create:
    case OpCode.create2:
      return readCreate(context);
    case OpCode.setData:
      return { type: 'setData', path: request.string(), data: request.buffer(), version: request.int() };
    case OpCode.setAcl:
      return {
        type: 'setAcl',
        path: request.string(),
        acl: resolveAcl(request.acl(), identities),
        version: request.int(),
      };
    case OpCode.delete:
      return { type: 'remove', path: request.string(), version: request.int() };
    case OpCode.check:
      return { type: 'check', path: request.string(), version: request.int() };
    default:
      throw new ZooKeeperError('UNIMPLEMENTED');
  }
}

function readCreate({ request, identities }: RequestContext): TreeOperation {
  const path = request.string();
  const data = request.buffer();
  const acl = resolveAcl(request.acl(), identities);
  const flags = request.int();
  // Containers, and znodes with a time to live.
  if (flags & ~(EPHEMERAL | SEQUENTIAL)) throw new ZooKeeperError('UNIMPLEMENTED', path);
  return {
    type: 'create',
    path,
    data,
    ephemeral: (flags & EPHEMERAL) !== 0,
    sequential: (flags & SEQUENTIAL) !== 0,
    ...(!isOpenAcl(acl) && { acl }),
  };
}

function writeResult(opCode: number, result: TreeResult | undefined, { store, reply }: RequestContext): void {
  assert(result);
  if (opCode === OpCode.create || opCode === OpCode.create2) reply.string(result.path);
  const stat = opCode === OpCode.create2 ? store.tree.stat(result.path) : result.stat;
  if (stat) reply.stat(stat);
}

export function serveWrite(opCode: number, context: RequestContext): void {
  const { store, sessionId, identities } = context;
  const [result] = store.write(sessionId, [readOperation(opCode, context)], identities);
  writeResult(opCode, result, context);
}

/** A refused multi is a successful reply, with an error for each operation. */
export function serveMulti(context: RequestContext): void {
  const { store, sessionId, identities, request, reply } = context;
  const opCodes: number[] = [];
  const operations: TreeOperation[] = [];
  for (;;) {
    const header = { opCode: request.int(), done: request.boolean(), error: request.int() };
    if (header.done) break;
    if (header.opCode === OpCode.setAcl) throw new ZooKeeperError('UNIMPLEMENTED');
    // ZooKeeper answers a create2 inside a multi as a plain create.
    opCodes.push(header.opCode === OpCode.create2 ? OpCode.create : header.opCode);
    operations.push(readOperation(header.opCode, context));
  }

  try {
    const results = store.write(sessionId, operations, identities);
    opCodes.forEach((opCode, index) => {
      reply.int(opCode).boolean(false).int(0);
      writeResult(opCode, results[index], context);
    });
  } catch (error) {
    if (!(error instanceof ZooKeeperError) || error.operationIndex === undefined) throw error;
    for (const index of opCodes.keys()) {
      const laterCode = index > error.operationIndex ? SERVER_ERROR_CODES.RUNTIME_INCONSISTENCY : 0;
      const code = index === error.operationIndex ? wireCodeOf(error) : laterCode;
      reply.int(OpCode.error).boolean(false).int(code).int(code);
    }
  }
  reply.int(OpCode.error).boolean(true).int(-1);
}
